// FakeQuant*: rounding to a grid of integers whose range is shifted to hold zero exactly.

#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

// Where the limits come from: attributes, scalar inputs, or vectors along the last axis.
enum class Limits { kArgs, kVars, kPerChannel };

struct Grid {
  Value low, high;
  Value step, steps_per_unit;
  // Limits that are both zero haven't been learned yet.
  Value is_unset;
};

// `x_input` is followed by the limits, if they are inputs.
Grid MakeGrid(OpCall& call, Limits limits, int x_input) {
  const int64_t bits = call.IntAttr("num_bits");
  Require(bits >= 2 && bits <= 16, "num_bits must be between 2 and 16, inclusive");
  Value min, max;
  if (limits == Limits::kArgs) {
    Require(call.FloatAttr("min") < call.FloatAttr("max"), "min has to be smaller than max");
    min = Scalar(call.FloatAttr("min"), DType::kFloat32);
    max = Scalar(call.FloatAttr("max"), DType::kFloat32);
  } else {
    const Dims shape = limits == Limits::kVars ? Dims{} : Dims{call.Input(x_input).dim(-1)};
    min = call.Input(x_input + 1);
    max = call.Input(x_input + 2);
    RequireShape(min, shape, "min");
    RequireShape(max, shape, "max");
  }
  const Value first = Scalar(call.BoolAttr("narrow_range"), DType::kFloat32);
  const Value last = Scalar((1 << bits) - 1, DType::kFloat32);
  const Value step = (max - min) / (last - first);
  const Value zero = Builtin("round", {Clamp(first - min / step, first, last)});
  return {(first - zero) * step, (last - zero) * step, step, (last - first) / (max - min),
          (min == 0) & (max == 0)};
}

template <Limits kLimits>
Value Quantize(OpCall& call) {
  const Grid grid = MakeGrid(call, kLimits, 0);
  const Value offset = Clamp(call.Input(0), grid.low, grid.high) - grid.low;
  // The two forms round differently, and each op has the one that it has on the CPU.
  const Value steps = kLimits == Limits::kVars ? offset / grid.step : offset * grid.steps_per_unit;
  const Value zero = Floor(0.5 - grid.low * grid.steps_per_unit);
  return Select(grid.is_unset, 0, Floor(steps - zero + 0.5) * grid.step);
}

// The gradient of each element goes to the element itself, or to the limit that clipped it.
template <Limits kLimits>
Results Gradient(OpCall& call) {
  const Value x = call.Input(1), dy = call.Input(0);
  RequireShape(dy, x.shape(), "gradients");
  const Grid grid = MakeGrid(call, kLimits, 1);
  const auto where = [&](const Value& condition) { return dy * Cast(condition, dy.dtype()); };
  const Value dx = where(grid.is_unset | ((x >= grid.low) & (x <= grid.high)));
  if (kLimits == Limits::kArgs) return dx;
  const Dims axes = AxisRange(0, x.rank() - grid.low.rank());
  return {dx, Select(grid.is_unset, 0, Sum(where(x < grid.low), axes)),
          Select(grid.is_unset, 0, Sum(where(x > grid.high), axes))};
}

}  // namespace

TF_OPENCL_REGISTER_OPS {
  Register("FakeQuantWithMinMaxArgs", Quantize<Limits::kArgs>);
  Register("FakeQuantWithMinMaxVars", Quantize<Limits::kVars>);
  Register("FakeQuantWithMinMaxVarsPerChannel", Quantize<Limits::kPerChannel>);
  Register("FakeQuantWithMinMaxArgsGradient", Gradient<Limits::kArgs>);
  Register("FakeQuantWithMinMaxVarsGradient", Gradient<Limits::kVars>);
  Register("FakeQuantWithMinMaxVarsPerChannelGradient", Gradient<Limits::kPerChannel>);
}

}  // namespace tf_opencl::ops
