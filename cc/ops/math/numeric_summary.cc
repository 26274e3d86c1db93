// What TensorFlow's debugger records of each tensor.

#include <cmath>

#include "cc/ops/array/indexing.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

// The values of TensorDebugMode.
enum Mode { kCurtHealth = 2, kConciseHealth, kFullHealth, kShape, kInfAndNan = 8 };

Value NumericSummary(OpCall& call) {
  const Value input = call.Input(0);
  const Value x = IsFloat(input.dtype()) ? Widen(input) : Cast(input, DType::kFloat32);
  const DType dtype = call.OutputType(0);
  const int64_t mode = call.IntAttr("tensor_debug_mode"), id = call.IntAttr("tensor_id");
  Require(mode == kInfAndNan || id <= int64_t{1} << (dtype == DType::kFloat32 ? 24 : 53),
          "tensor_id ", id, " is too large for ", dtype);
  const auto counted = [](const Dims& facts, const Values& masks) {
    Values slots = {IntConstant(facts)};
    for (const Value& mask : masks) slots.push_back(Flatten(CountTrue(mask)));
    return Concat(slots, 0);
  };
  const Value low = x == -INFINITY, high = x == INFINITY, nan = IsNan(x);
  const int64_t type = static_cast<int>(input.dtype());
  switch (mode) {
    case kCurtHealth:
      return counted({id}, {Any(~IsFinite(x), AllAxes(x))});
    case kConciseHealth:
      return counted({id, x.size()}, {low, high, nan});
    case kFullHealth:
      return counted({id, -1, type, x.rank(), x.size()},
                     {low, high, nan, (x < 0) & ~low, x == 0, (x > 0) & ~high});
    case kShape: {
      Dims sizes = SubDims(x.shape(), std::max(x.rank() - 6, 0));
      sizes.resize(6);
      return IntConstant(JoinDims({{id, type, x.rank(), x.size()}, sizes}));
    }
    case kInfAndNan: {
      const auto mark = [&](const Value& mask, double value) {
        return Select(Any(mask, AllAxes(x)), Literal(value, dtype), 0);
      };
      return Stack({mark(low, -INFINITY), mark(high, INFINITY), mark(nan, NAN)}, 0);
    }
  }
  Fail(Code::kUnimplemented, "Unimplemented tensor debug mode: ", mode);
}

TF_OPENCL_REGISTER_OPS { Register("DebugNumericSummaryV2", NumericSummary).T(kReals); }

}  // namespace
}  // namespace tf_opencl::ops
