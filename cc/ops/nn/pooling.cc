// Max and average pooling in two and three dimensions, with their gradients.

#include <algorithm>
#include <cmath>

#include "cc/ir/scatter.h"
#include "cc/ops/array/indexing.h"
#include "cc/ops/nn/peaks.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

int SpatialRank(const OpCall& call) { return call.op().find("3D") == std::string::npos ? 2 : 3; }

// The V2 ops take as their last two inputs what the others take as attributes.
Dims WindowSizes(OpCall& call) {
  return call.HasAttr("ksize") ? call.IntsAttr("ksize") : call.Ints(call.num_inputs() - 2);
}
Dims WindowStrides(OpCall& call) {
  return call.HasAttr("strides") ? call.IntsAttr("strides") : call.Ints(call.num_inputs() - 1);
}

// The geometry of one pooling op. Its tensors are channels-last.
struct Pool {
  Pool(OpCall& call, const Dims& input_shape) : layout(call, SpatialRank(call)) {
    const Dims input = layout.ToChannelsLast(input_shape, "the input's shape");
    const Dims taps = layout.SpatialEntries(WindowSizes(call), "ksize", Code::kUnimplemented);
    const Dims strides =
        layout.SpatialEntries(WindowStrides(call), "strides", Code::kUnimplemented);
    window = MakeWindow(call, layout, SpatialDims(input), taps, strides);
    output_shape = window.OutputShape(input.front(), input.back());
    const Dims after = ExplicitPadding(call, layout, 1);
    for (int axis = 0; axis < window.rank(); ++axis) {
      Require(std::max({window.before[axis], window.After(axis), after[axis]}) < window.taps[axis],
              "the padding must be smaller than the window ", window.taps);
    }
  }
  explicit Pool(OpCall& call) : Pool(call, call.Input(0).shape()) {}

  // Max pooling finds a maximum again by equality, so every reader must see the same bits.
  Value StoredInput(const OpCall& call) const {
    return layout.ToChannelsLast(Materialize(call.Input(0)), "input");
  }
  Value LikeOutput(const Value& value, const char* name) const {
    const Value converted = layout.ToChannelsLast(value, name);
    RequireShape(converted, output_shape, name);
    return converted;
  }
  // Where each window starts along `axis`, as [1, outputs..., 1]. Negative in the padding.
  Value Starts(int axis) const {
    const DType dtype = IndexType(window.input[axis] + window.taps[axis]);
    return Coordinate(window.output[axis], 1 + axis, window.rank() + 2, dtype) *
               window.strides[axis] -
           window.before[axis];
  }

  Layout layout;
  Window window;
  Dims output_shape;
};

// Divides by the number of each window's elements that aren't padding.
Value DivideByCount(const Value& x, const Pool& pool) {
  const Window& window = pool.window;
  const DType dtype = ComputeType(x.dtype());
  Value count;
  for (int axis = 0; axis < window.rank(); ++axis) {
    Value extent = Scalar(window.taps[axis], dtype);
    if (window.before[axis] > 0 || window.After(axis) > 0) {
      const Value start = pool.Starts(axis);
      extent =
          Cast(Minimum(start + window.taps[axis], window.input[axis]) - Maximum(start, 0), dtype);
    }
    count = count ? count * extent : extent;
  }
  return x / count;
}

Value AvgPool(OpCall& call) {
  const Pool pool(call);
  const Value windows = Windows(pool.layout.ToChannelsLast(call.Input(0), "input"), pool.window);
  const Value sums = ReduceTaps(Reduction::kSum, windows, pool.window);
  return pool.layout.FromChannelsLast(DivideByCount(sums, pool));
}

Value AvgPoolGrad(OpCall& call) {
  const Pool pool(call, ReadShape(call, 0, "orig_input_shape"));
  const Value shares = DivideByCount(pool.LikeOutput(call.Input(1), "grad"), pool);
  return pool.layout.FromChannelsLast(Fold(WithTapAxes(shares), pool.window));
}

Value MaxOverChannels(OpCall& call, const Layout& layout, const Dims& sizes) {
  const Value x = layout.ToChannelsLast(call.Input(0), "input");
  const Dims strides = layout.ToChannelsLast(WindowStrides(call), "strides");
  const int64_t size = sizes.back();
  Require(NumElements(sizes) > 0, "ksize must be positive, but is ", sizes);
  if (NumElements(sizes) != size || strides != sizes || x.dim(-1) % size != 0 ||
      call.StringAttr("padding") == "EXPLICIT") {
    Fail(Code::kUnimplemented, "pooling over channels needs a window that spans no other axis, ",
         "equals the strides and divides the depth, and takes no explicit padding");
  }
  const Value runs = Reshape(x, JoinDims({WithDim(x.shape(), -1, x.dim(-1) / size), {size}}));
  return layout.FromChannelsLast(Max(runs, {-1}));
}

Value MaxPool(OpCall& call) {
  const Layout layout(call, SpatialRank(call));
  const Dims sizes = layout.ToChannelsLast(WindowSizes(call), "ksize");
  if (layout.rank() == 2 && sizes.back() > 1) return MaxOverChannels(call, layout, sizes);
  const Pool pool(call);
  const Value x = pool.StoredInput(call);
  return layout.FromChannelsLast(Peaks(Windows(x, pool.window, Lowest(x.dtype())), pool.window));
}

// The tap that the CPU picks. It starts from the window's first element and moves on only to a
// greater one, so the first of equals wins, and so does a NaN in the first place.
Value Winners(const Value& x, const Pool& pool) {
  const Window& window = pool.window;
  Value first;
  for (int axis = 0; axis < window.rank(); ++axis) {
    const Value skipped = Maximum(-pool.Starts(axis), 0);
    first = first ? first * window.taps[axis] + skipped : skipped;
  }
  const Value windows = Windows(x, window, Lowest(x.dtype()));
  const Value peaks = WithTapAxes(Peaks(windows, window));
  const Value stays = IsNan(windows) | (peaks == LowestFinite(x.dtype()));
  return FirstTap((windows == peaks) | ((TapNumbers(window) == WithTapAxes(first)) & stays),
                  window);
}

Value MaxPoolGrad(OpCall& call) {
  const Pool pool(call);
  pool.LikeOutput(call.Input(1), "orig_output");
  const Value dy = pool.LikeOutput(call.Input(2), "grad");
  const Value winners = Winners(pool.StoredInput(call), pool);
  return pool.layout.FromChannelsLast(
      Fold(AtTaps(WithTapAxes(dy), winners, pool.window), pool.window));
}

// In three dimensions the CPU gives the whole gradient to every element close to the maximum.
Value MaxPool3DGrad(OpCall& call) {
  constexpr double kTolerance = 1e-5;
  const Pool pool(call);
  const Value x = pool.StoredInput(call), y = pool.LikeOutput(call.Input(1), "orig_output");
  const Value dy = pool.LikeOutput(call.Input(2), "grad");
  const Value is_peak = Abs(Windows(x, pool.window) - WithTapAxes(y)) < kTolerance;
  return pool.layout.FromChannelsLast(Fold(Select(is_peak, WithTapAxes(dy), 0), pool.window));
}

Value MaxPoolGradGrad(OpCall& call) {
  const Pool pool(call);
  const Window& window = pool.window;
  const Value x = pool.StoredInput(call), y = pool.LikeOutput(call.Input(1), "orig_output");
  RequireShape(call.Input(2), call.Input(0).shape(), "grad");
  const Value grad = Windows(pool.layout.ToChannelsLast(call.Input(2), "grad"), window);
  const Value winners = FirstTap(Windows(x, window, NAN) == WithTapAxes(y), window);
  return pool.layout.FromChannelsLast(
      ReduceTaps(Reduction::kSum, AtTaps(grad, winners, window), window));
}

// Turns an argmax of the op's kind into positions in the flattened input.
Value FlatPositions(const OpCall& call, const Value& argmax) {
  if (call.BoolAttr("include_batch_in_index")) return argmax;
  const Dims input = call.Input(0).shape();
  return argmax + Coordinate(input[0], 0, 4, DType::kInt64) * NumElements(SubDims(input, 1));
}

Results MaxPoolWithArgmax(OpCall& call) {
  Require(call.Input(0).size() > 0, "input must not be empty");
  const Pool pool(call);
  const Value x = pool.StoredInput(call), tap = Cast(Winners(x, pool), DType::kInt64);
  const int64_t tap_columns = pool.window.taps[1];
  const Value row = pool.Starts(0) + tap / tap_columns;
  Value pixel = row * x.dim(2) + (pool.Starts(1) + tap % tap_columns);
  if (call.BoolAttr("include_batch_in_index")) {
    pixel = pixel + Coordinate(x.dim(0), 0, 4, DType::kInt64) * (x.dim(1) * x.dim(2));
  }
  const Value argmax = pixel * x.dim(3) + Coordinate(x.dim(3), 3, 4, DType::kInt64);
  return {At(Flatten(x), {FlatPositions(call, argmax)}), argmax};
}

Value CheckedPositions(OpCall& call, const Pool& pool) {
  const Value positions = FlatPositions(call, pool.LikeOutput(call.Input(2), "argmax"));
  call.Check((positions >= 0) & (positions < call.Input(0).size()), "argmax is out of range");
  return positions;
}

Value MaxPoolGradWithArgmax(OpCall& call) {
  const Pool pool(call);
  const Value x = call.Input(0), dy = pool.LikeOutput(call.Input(1), "grad");
  return Reshape(SegmentSum(dy, CheckedPositions(call, pool), x.size()), x.shape());
}

Value MaxPoolGradGradWithArgmax(OpCall& call) {
  RequireShape(call.Input(1), call.Input(0).shape(), "grad");
  return At(Flatten(call.Input(1)), {CheckedPositions(call, Pool(call))});
}

TF_OPENCL_REGISTER_OPS {
  constexpr TypeSet kVolumeTypes = kFloats - DType::kFloat64;
  Register("AvgPool", AvgPool).T(kFloats);
  Register("AvgPool3D", AvgPool).T(kVolumeTypes);
  Register("AvgPoolGrad", AvgPoolGrad).T(kFloats).Host({"orig_input_shape"});
  Register("AvgPool3DGrad", AvgPoolGrad).T(kVolumeTypes).Host({"orig_input_shape"});

  Register("MaxPool", MaxPool).T(kReals);
  Register("MaxPoolV2", MaxPool).T(kReals).Host({"ksize", "strides"});
  Register("MaxPool3D", MaxPool).T(kFloats);
  Register("MaxPoolGrad", MaxPoolGrad).T(kFloats);
  Register("MaxPoolGradV2", MaxPoolGrad).T(kFloats).Host({"ksize", "strides"});
  Register("MaxPool3DGrad", MaxPool3DGrad).T(kFloats).Where([](const OpSpec::TypeChoice& types) {
    return types.at("T") == types.at("TInput");
  });
  Register("MaxPoolGradGrad", MaxPoolGradGrad).T(kFloats);
  Register("MaxPoolGradGradV2", MaxPoolGradGrad).T(kFloats).Host({"ksize", "strides"});
  Register("MaxPool3DGradGrad", MaxPoolGradGrad).T(kVolumeTypes);

  Register("MaxPoolWithArgmax", MaxPoolWithArgmax).T(kFloats);
  Register("MaxPoolGradWithArgmax", MaxPoolGradWithArgmax)
      .T(kFloats)
      .Types("Targmax", DType::kInt64);
  Register("MaxPoolGradGradWithArgmax", MaxPoolGradGradWithArgmax)
      .T(kFloats)
      .Types("Targmax", DType::kInt64);
}

}  // namespace
}  // namespace tf_opencl::ops
