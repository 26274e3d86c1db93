#include "cc/runtime/builtin_declarations.h"
#include "cc/runtime/fixtures.h"

namespace tf_opencl::runtime::testing {
namespace {

// Runs a kernel that writes one integer.
int32_t Evaluate(Device& device, const std::string& body, const std::string& macros = "") {
  const auto kernel = device.programs().Build(
      {{StrCat(macros, "\nkernel void run(global int* out) {", body, "}"), "run"}})[0];
  const Allocation block(device.memory(), 4);
  device.queue().parallel_for(*kernel, {1, 1}, {block.buffer().slab}, "");
  return Read(device, block.buffer(), 1)[0];
}

TEST_CASE("each source is built once") {
  const auto device = NewDevice();
  const ProgramSource other = {kAddProgram.text + "\n", "add"};
  const auto kernels = device->programs().Build({kAddProgram, other, kAddProgram});
  REQUIRE((kernels[0] == kernels[2] && kernels[0] != kernels[1]));
  REQUIRE(device->programs().Build({other})[0] == kernels[1]);
  REQUIRE((device->counters().programs_compiled == 2 && MaxWorkGroupSize(*kernels[0]) >= 1));
}

TEST_CASE("a failure shows the log") {
  const auto device = NewDevice();
  REQUIRE(Throws(Code::kInternal, "nonsense", [&] { Evaluate(*device, "*out = nonsense;"); }));
  REQUIRE(Evaluate(*device, "*out = 3;") == 3);
}

TEST_CASE("the next process loads from disk") {
  const auto counters_with = [](const char* driver_version) {
    const auto device = NewDevice([&](DeviceInfo& info) {
      AsCard(info);
      info.driver_version = driver_version;
    });
    REQUIRE(Evaluate(*device, "*out = 7;") == 7);
    return device->counters();
  };
  REQUIRE(counters_with("old").programs_compiled == 1);
  REQUIRE(counters_with("old").programs_loaded == 1);
  REQUIRE(counters_with("new").programs_compiled == 1);
}

TEST_CASE("helpers are called for new work only") {
  REQUIRE(NewDevice(AsCard)->programs().ExpectMany("one model"));
  const auto device = NewDevice(AsCard);
  REQUIRE(
      (!device->programs().ExpectMany("one model") && device->programs().ExpectMany("another")));
  REQUIRE((Evaluate(*device, "*out = 8;") == 8 && device->programs().ExpectMany("one model")));
}

TEST_CASE("declared builtins need no second build") {
  static int builds = 0;
  const auto device = NewDevice();
  Driver();
  const Replacement counted(&OpenCl::BuildProgram, [](auto... arguments) {
    ++builds;
    return Driver().BuildProgram(arguments...);
  });
  REQUIRE(Evaluate(*device,
                   "local float shared[4]; int exponent; ushort bits;"
                   "PASTE(vstore, 4)(fmax((float4)(1, 2, 3, 4), 2.0f), get_local_id(0), shared);"
                   "barrier(CLK_LOCAL_MEM_FENCE);"
                   "int4 whole = PASTE(convert_, int4)(vload4(0, shared));"
                   "frexp(shared[3], &exponent);"
                   "vstore_half_rte(5.0f, 0, (half*)&bits);"
                   "*out = whole.x + exponent + convert_uchar_sat(300) + abs(-1L) +"
                   "       all(isnan((float2)NAN)) + (int)vload_half(0, (half*)&bits);"
                   "atomic_inc(out);",
                   "#define PASTE(a, b) a##b") == 2 + 3 + 255 + 1 + 1 + 5 + 1);
  REQUIRE(builds == 1);
  REQUIRE(Evaluate(*device, "*out = PASTE(pop, count)(7);", "#define PASTE(a, b) a##b") == 3);
}

TEST_CASE("only what is used is declared") {
  DeviceInfo pocl;
  pocl.platform = "Portable Computing Language";
  pocl.driver_version = "3.1";
  pocl.is_cpu = pocl.has_fp64 = true;
  const std::string declarations = DeclareBuiltins("y = exp(x);", pocl).value();
  REQUIRE((Contains(declarations, "double8 exp(double8);") && !Contains(declarations, "exp2")));
  REQUIRE((!DeclareBuiltins("y = shuffle(x, m);", pocl) && !DeclareBuiltins("exp", DeviceInfo())));
}

const TemporaryFolder kCache;
const int kPrepared = setenv("TF_OPENCL_CACHE_DIR", kCache.path().c_str(), 1);

}  // namespace
}  // namespace tf_opencl::runtime::testing
