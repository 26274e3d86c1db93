// Makes each OpenCL call of a short job fail in turn. The job must then either throw an error that
// names the call, or get the right answer. Afterwards the device works, or says that it is lost.

#include <set>
#include <tuple>

#include "cc/runtime/fixtures.h"

namespace tf_opencl::runtime::testing {
namespace {

std::vector<std::string> functions;
std::string doomed;
int calls_until_fault = -1;
std::string faulted;
std::set<std::string> covered;

template <auto entry, typename Result, typename... Arguments>
void MakeFallible(const char* function, Result (*driver)(Arguments...)) {
  static const char* const name = function;
  static const auto original = driver;
  functions.push_back(name);
  const_cast<OpenCl&>(Cl()).*entry = [](Arguments... arguments) -> Result {
    if (name != doomed || calls_until_fault-- != 0) return original(arguments...);
    covered.insert(faulted = name);
    if constexpr (std::is_pointer_v<Result>) {
      *std::get<sizeof...(Arguments) - 1>(std::tie(arguments...)) = CL_OUT_OF_RESOURCES;
      return nullptr;
    } else {
      if (StartsWith(name, "clRelease")) original(arguments...);  // Leak checkers watch this test.
      return CL_OUT_OF_RESOURCES;
    }
  };
}

void Job(Device& device) {
  constexpr int64_t kCount = 1 << 20;  // A whole stage.
  Queue& queue = device.queue();
  const auto kernel = device.programs().Build({kAddProgram})[0];
  const Allocation a(device.memory(), kCount * 4), b(device.memory(), 12);
  const std::vector<int32_t> ones(kCount, 1);
  queue.Upload(b.buffer(), ones.data(), 12);
  queue.Upload(a.buffer(), ones.data(), kCount * 4);
  const size_t mark = queue.BeginTrace();
  Add(device, *kernel, a.buffer(), 1, 4);
  // Inside REQUIRE, a call's fault would never reach the caller.
  const size_t events = queue.EndTrace(mark).size();
  REQUIRE(events == 1);
  queue.Copy(b.buffer(), a.buffer(), 4);
  queue.Fill(b.buffer() + 4, "", 1, 4);
  const std::vector<int32_t> result = Read(device, b.buffer(), 3);
  REQUIRE(result == std::vector<int32_t>{5, 0, 1});
}

void Attempt(Device& device) {
  try {
    Job(device);
  } catch (const Error& error) {
    Ensure(!faulted.empty() && Contains(error.what(), faulted + " failed with CL_OUT_OF_RESOURCES"),
           faulted, " led to: ", error.what());
    if (Contains(error.what(), "was lost")) {
      REQUIRE(Throws(Code::kInternal, "was lost", [&] { Job(device); }));
    } else {
      Job(device);
    }
  }
}

// Runs `body` once for each call that it makes, with that call doomed from `arm()` on.
template <typename F>
void ForEachCall(F body) {
  for (const std::string& function : functions) {
    for (int earlier = 0; earlier == 0 || !faulted.empty(); ++earlier) {
      faulted.clear();
      body([&] {
        doomed = function;
        calls_until_fault = earlier;
      });
      doomed.clear();
    }
  }
}

TEST_CASE("any call of a job may fail") {
  const auto anchor = NewDevice();  // PoCL unloads its compiler with the last context.
  Job(*anchor);
  // The disk cache has the program only for a driver version that it has seen.
  int version = 0;
  for (const bool cached : {false, true}) {
    ForEachCall([&](const auto& arm) {
      const auto device = NewDevice([&](DeviceInfo& info) {
        AsCard(info);
        info.driver_version = StrCat(cached ? 0 : version++);
      });
      arm();
      Attempt(*device);
    });
  }
}

TEST_CASE("any call of discovery may fail") {
  ForEachCall([](const auto& arm) {
    std::vector<std::string> reports;
    std::vector<FoundDevice> found;
    arm();
    try {
      found = FindDevices(reports);
    } catch (const Error& error) {
      reports.push_back(error.what());
    }
    REQUIRE((!found.empty() || Contains(StrJoin(reports, ""), faulted + " failed")));
  });
}

TEST_CASE("a build failure is reported without its log") {
  const auto device = NewDevice();
  const Replacement broken(&OpenCl::BuildProgram, [](auto...) {
    doomed = "clGetProgramBuildInfo";
    calls_until_fault = 0;
    return CL_BUILD_PROGRAM_FAILURE;
  });
  REQUIRE(
      Throws(Code::kInternal, "clBuildProgram", [&] { device->programs().Build({kAddProgram}); }));
}

TEST_CASE("no function was left out") {
  for (const std::string& name : functions) Ensure(covered.count(name), name, " never failed");
}

const TemporaryFolder kCache;
const bool kPrepared = [] {
  setenv("TF_OPENCL_CACHE_DIR", kCache.path().c_str(), 1);
#define TF_OPENCL_WRAP(name) MakeFallible<&OpenCl::name>("cl" #name, Cl().name);
  TF_OPENCL_FUNCTIONS(TF_OPENCL_WRAP)
  return true;
}();

}  // namespace
}  // namespace tf_opencl::runtime::testing
