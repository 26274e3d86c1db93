#include "cc/passes/convolution/direct.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "cc/base/arithmetic.h"
#include "cc/ir/convolution.h"
#include "cc/ir/ir.h"
#include "cc/ir/node.h"

namespace tf_opencl::compiler {

using namespace ir;

namespace {

// From [rows..., inner..., groups * n], where the first `row_axes` axes make up the rows, to one
// matrix for each group: [groups, rows, inner * n].
Value SplitGroups(const Value& x, int row_axes, int64_t groups) {
  const int64_t rows = NumElements(SubDims(x.shape(), 0, row_axes));
  const int64_t inner = NumElements(SubDims(x.shape(), row_axes, -1));
  const int64_t n = x.dim(-1) / groups;
  return Reshape(MoveAxis(Reshape(x, {rows, inner, groups, n}), 2, 0), {groups, rows, inner * n});
}

// The inverse, given the shape that was split.
Value MergeGroups(const Value& matrices, const Dims& shape) {
  const int64_t groups = matrices.dim(0);
  const Dims split = {groups, NumElements(SubDims(shape, 0, -1)), shape.back() / groups};
  return Reshape(SwapAxes(Reshape(matrices, split), 0, 1), shape);
}

Value WindowMatrices(const Value& x, const Window& window, int64_t groups) {
  return SplitGroups(Windows(x, window), 1 + window.rank(), groups);
}

// For dy and for filters, whose last axis alone makes up the columns.
Value FeatureMatrices(const Value& x, int64_t groups) {
  return SplitGroups(x, x.rank() - 1, groups);
}

Value AppendZeros(const Value& x, int axis, int64_t count) {
  return count == 0 ? x : Materialize(PadAxis(x, axis, 0, count));
}

bool IsDepthwise(int64_t channels, int64_t groups) { return groups > 1 && groups == channels; }

// The windows of a depthwise convolution, with each channel repeated for each of its features.
Value DepthwiseWindows(const Value& x, const Window& window, int64_t features) {
  const Value repeated =
      BroadcastTo(ExpandDims(x, -1), JoinDims({x.shape(), {features / x.dim(-1)}}));
  return Windows(Reshape(repeated, WithDim(x.shape(), -1, features)), window);
}

// The input positions that leave the same remainders when divided by the strides. They are all
// seen by the same taps, so their gradient is an unstrided convolution of dy with those taps.
struct Phase {
  Window window;
  Value filter;
};

// Phases are numbered in row-major order. Returns nothing if no tap sees this one.
std::optional<Phase> PhaseOf(const Window& window, Value filter, int64_t number) {
  const Dims pitches = RowMajorStrides(window.strides);
  Window over_dy{window.output, {}, Dims(window.rank(), 1), {}, {}, {}};
  for (int axis = 0; axis < window.rank(); ++axis) {
    const int64_t stride = window.strides[axis], dilation = window.dilations[axis];
    const int64_t position = number / pitches[axis] % stride + window.before[axis];
    int64_t last_tap = window.taps[axis] - 1;
    while (last_tap >= 0 && (position - last_tap * dilation) % stride != 0) --last_tap;
    if (last_tap < 0) return std::nullopt;

    const int64_t common = std::gcd(stride, dilation), tap_step = stride / common;
    over_dy.taps.push_back(last_tap / tap_step + 1);
    over_dy.dilations.push_back(dilation / common);
    over_dy.before.push_back((last_tap * dilation - position) / stride);
    over_dy.output.push_back(CeilDiv(window.input[axis], stride));
    filter = SliceAxis(filter, axis, last_tap, over_dy.taps.back(), -tap_step);
  }
  return Phase{over_dy, filter};
}

// Weaves the phases, each [batch, ceil(inputs / strides)..., channels], into one tensor.
Value Interleave(const Values& phases, const Window& window) {
  if (phases.size() == 1) return phases[0];
  const Dims part = phases[0].shape();
  Dims order = {0}, woven = part;
  for (int axis = 0; axis < window.rank(); ++axis) {
    order.insert(order.end(), {1 + axis, 1 + window.rank() + axis});
    woven[1 + axis] *= window.strides[axis];
  }
  order.push_back(1 + 2 * window.rank());
  const Value stacked =
      Reshape(Stack(phases, -2), JoinDims({SubDims(part, 0, -1), window.strides, {part.back()}}));
  return Slice(Reshape(Transpose(stacked, order), woven), Dims(part.size(), 0),
               JoinDims({{part.front()}, window.input, {part.back()}}));
}

Value InputGradientByPhases(const Value& dy, const Value& filter, const Window& window,
                            int64_t groups) {
  const int64_t depth = filter.dim(-2), features = filter.dim(-1) / groups;
  const Value by_group = Reshape(filter, JoinDims({window.taps, {depth, groups, features}}));
  const Value adjoint =
      Reshape(SwapAxes(by_group, -3, -1), JoinDims({window.taps, {features, groups * depth}}));

  Dims part = WithDim(dy.shape(), -1, groups * depth);
  for (int axis = 0; axis < window.rank(); ++axis) {
    part[1 + axis] = CeilDiv(window.input[axis], window.strides[axis]);
  }
  Values phases;
  for (int64_t number = 0; number < NumElements(window.strides); ++number) {
    const std::optional<Phase> phase = PhaseOf(window, adjoint, number);
    phases.push_back(phase ? Cast(Convolve(dy, phase->filter, phase->window), dy.dtype())
                           : Zeros(part, dy.dtype()));
  }
  return Interleave(phases, window);
}

Value InputGradientByFolding(const Value& dy, const Value& filter, const Window& window,
                             int64_t groups) {
  const Value product =
      MatMul(FeatureMatrices(dy, groups), SwapAxes(FeatureMatrices(filter, groups), 1, 2));
  const Dims shape = JoinDims({SubDims(dy.shape(), 0, -1), window.taps, {groups * filter.dim(-2)}});
  return Fold(MergeGroups(product, shape), window);
}

bool FoldingIsFaster(const Value& dy, const Value& filter, const Window& window, int64_t groups,
                     const Costs& costs) {
  constexpr int64_t kMostPhases = 16;

  const int64_t phases = NumElements(window.strides), taps = NumElements(window.taps);
  if (phases == 1 && taps == 1) return false;
  if (phases > kMostPhases || taps <= phases) return true;
  const int64_t depth = filter.dim(-2), features = filter.dim(-1) / groups;
  const double outputs = NumElements(window.output), inputs = NumElements(window.input);
  return outputs * depth * (features + costs.folded_storage) <
             inputs / phases * std::max(depth, costs.tile_columns) * features &&
         outputs * dy.dim(0) * taps * depth * groups <= costs.most_folded;
}

Value DepthwiseInputGradient(const Value& dy, const Value& filter, const Window& window,
                             int64_t channels) {
  const Value per_feature = Fold(WithTapAxes(dy) * Squeeze(filter, -2), window);
  const Dims split = JoinDims({{dy.dim(0)}, window.input, {channels, dy.dim(-1) / channels}});
  return Sum(Reshape(per_feature, split), {-1});
}

}  // namespace

int64_t VectorPadding(const Value& x, const Window& window, int64_t groups, const Costs& costs) {
  constexpr int64_t kMostGrowth = 3;
  const int64_t channels = x.dim(-1);
  const int64_t padded = RoundUp(channels, kVectorAlignment / SizeOf(x.dtype()));
  const bool pays = groups == 1 && NumElements(window.taps) > 1 &&
                    x.size() / channels >= costs.least_copied_pixels &&
                    padded <= kMostGrowth * channels;
  return pays ? padded - channels : 0;
}

Value DirectConvolve(const Value& x, const Value& filter, const Window& window, int64_t padding) {
  const int64_t groups = x.dim(-1) / filter.dim(-2);
  if (IsDepthwise(x.dim(-1), groups)) {
    const Value terms = DepthwiseWindows(x, window, filter.dim(-1)) * Squeeze(filter, -2);
    return ReduceTaps(Reduction::kSum, terms, window);
  }
  const Value product = MatMul(WindowMatrices(AppendZeros(x, -1, padding), window, groups),
                               FeatureMatrices(AppendZeros(filter, -2, padding), groups));
  return MergeGroups(product, window.OutputShape(x.dim(0), filter.dim(-1)));
}

Value DirectFilterGradient(const Value& x, const Value& dy, const Window& window, int64_t groups,
                           int64_t padding) {
  const int64_t depth = x.dim(-1) / groups, features = dy.dim(-1);
  const Dims shape = JoinDims({window.taps, {depth + padding, features}});
  if (IsDepthwise(x.dim(-1), groups)) {
    const Value terms = DepthwiseWindows(x, window, features) * WithTapAxes(dy);
    return Reshape(Sum(terms, AxisRange(0, 1 + window.rank())), shape);
  }
  const Value windows = WindowMatrices(AppendZeros(x, -1, padding), window, groups);
  const Value product = MatMul(SwapAxes(windows, 1, 2), FeatureMatrices(dy, groups));
  return SliceAxis(MergeGroups(product, shape), -2, 0, depth);
}

Value InputGradient(const Value& dy, const Value& filter, const Window& window, int64_t groups,
                    const Costs& costs) {
  const int64_t channels = groups * filter.dim(-2);
  if (IsDepthwise(channels, groups)) return DepthwiseInputGradient(dy, filter, window, channels);
  return FoldingIsFaster(dy, filter, window, groups, costs)
             ? InputGradientByFolding(dy, filter, window, groups)
             : InputGradientByPhases(dy, filter, window, groups);
}

}  // namespace tf_opencl::compiler
