#include "cc/codegen/skeleton.h"

#include <doctest/doctest.h>

#include <ostream>

#include "cc/base/error.h"

namespace tf_opencl::compiler {
namespace {

using doctest::Contains;

constexpr char kText[] = R"(// Mentions OTHER only here.
// Parameters: ROWS,
//   WIDEN
float f(ushort x) { return ROWS * WIDEN(x); })";

TEST_CASE("a skeleton takes what it declares, and nothing else") {
  const Parameters wanted = {{"ROWS", "4"}, {"WIDEN(x)", "(float)x"}};
  Parameters offers = wanted;
  offers["OTHER"] = "1";
  CHECK(Skeleton("f.cl", kText).Take(offers) == wanted);
}

TEST_CASE("a missing, unused or undeclared parameter is an error") {
  CHECK_THROWS_WITH_AS(Skeleton("f.cl", kText).Take({{"ROWS", "4"}}),
                       Contains("f.cl lacks its parameter WIDEN"), Error);
  CHECK_THROWS_WITH_AS(Skeleton("f.cl", "// Parameters: ROWS\nint ROWS_2;  // ROWS"),
                       Contains("doesn't use its parameter ROWS"), Error);
  CHECK_THROWS_WITH_AS(Skeleton("f.cl", "#if ROWS\n#endif").Take({{"ROWS", "4"}}),
                       Contains("uses ROWS without declaring it"), Error);
}

TEST_CASE("statements are rendered as OpenCL C") {
  const Type pointer =
      StorageType(ir::DType::kFloat16).Vector(4).Pointer(Type::Space::kGlobal, false);
  const Statement loop(Loop{{{kIndex, "i"}, "0"}, "i < 8", "++i", /*unroll=*/2},
                       {OnlyIf("i & 1", Assignment{"sum", "sum + x[i].x"}), Barrier{}});
  const Statement function(Function{kFloat, "f", {{pointer, "x"}}},
                           {Definition{{kFloat, "sum"}, "0", true}, loop, Return{"sum"}});
  CHECK(Render({function}) == R"(INLINE float f(KERNEL_PARAMETERS, __global const ushort4* x) {
  float sum = 0;
  #pragma unroll 2
  for (idx i = 0; i < 8; ++i) {
    if (i & 1) {
      sum = sum + x[i].x;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  return sum;
}
)");
}

}  // namespace

}  // namespace tf_opencl::compiler
