// Devices, stand-ins for the driver, and folders for the tests that need them.

#ifndef TF_OPENCL_CC_RUNTIME_FIXTURES_H_
#define TF_OPENCL_CC_RUNTIME_FIXTURES_H_

#include <doctest/doctest.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "cc/runtime/context.h"
#include "cc/runtime/device.h"
#include "cc/runtime/discovery.h"

namespace tf_opencl::runtime::testing {

inline bool Contains(const std::string& text, std::string_view piece) {
  return text.find(piece) != std::string::npos;
}

inline bool Throws(Code code, std::string_view piece, const std::function<void()>& body) {
  try {
    body();
  } catch (const Error& error) {
    if (error.code() == code && Contains(error.what(), piece)) return true;
    std::fprintf(stderr, "unexpected error: %s\n", error.what());
  }
  return false;
}

inline FoundDevice FirstDevice() {
  std::vector<std::string> skipped;
  return ChooseDevices(FindDevices(skipped), std::nullopt, skipped).at(0);
}

// The first device, with a context of its own and as `disguise` describes it.
inline std::unique_ptr<Device> NewDevice(const std::function<void(DeviceInfo&)>& disguise = {}) {
  FoundDevice found = FirstDevice();
  if (disguise) disguise(found.info);
  return std::make_unique<Device>(std::make_unique<Context>(std::move(found)));
}

// Makes any device take the paths of a card with its own memory.
inline void AsCard(DeviceInfo& info) {
  info.platform = "Test";
  info.is_gpu = true;
  info.is_cpu = info.shares_host_memory = false;
  info.global_memory = 256 << 20;
}

// Puts another function in the place of one of the driver's for as long as it lives.
template <typename Function>
class Replacement {
 public:
  template <typename Substitute>
  Replacement(Function OpenCl::*entry, Substitute substitute)
      : slot_(const_cast<OpenCl&>(Cl()).*entry), original_(std::exchange(slot_, substitute)) {}
  ~Replacement() { slot_ = original_; }

 private:
  Function& slot_;
  Function original_;
};

// The driver's own functions. Call it before any is replaced.
inline const OpenCl& Driver() {
  static const OpenCl driver = Cl();
  return driver;
}

class TemporaryFolder {
 public:
  TemporaryFolder() {
    const char* parent = std::getenv("TEST_TMPDIR");
    path_ = StrCat(parent ? parent : "/tmp", "/tf_opencl_test.XXXXXX");
    Ensure(mkdtemp(path_.data()) != nullptr, "can't make ", path_);
  }
  ~TemporaryFolder() { std::filesystem::remove_all(path_); }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

inline const ProgramSource kAddProgram = {
    "kernel void add(global int* slab, long offset, int amount) {\n"
    "  slab[offset / 4 + get_global_id(0)] += amount;\n"
    "}\n",
    "add"};

// Launches kAddProgram on `count` integers.
inline void Add(Device& device, Kernel& kernel, Buffer buffer, int64_t count, int32_t amount) {
  device.queue().parallel_for(kernel, {count, 1}, {buffer.slab, {&buffer.offset, 8}, {&amount, 4}},
                              "the label");
}

inline std::vector<int32_t> Read(Device& device, Buffer buffer, int64_t count) {
  std::vector<int32_t> values(count);
  device.queue().Download(values.data(), buffer, count * 4);
  return values;
}

}  // namespace tf_opencl::runtime::testing

#endif  // TF_OPENCL_CC_RUNTIME_FIXTURES_H_
