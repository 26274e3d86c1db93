#include "cc/passes/convolution/thin.h"

#include <algorithm>

#include "cc/base/arithmetic.h"
#include "cc/base/strings.h"
#include "cc/ir/convolution.h"
#include "cc/ir/ir.h"
#include "cc/ir/routine.h"

namespace tf_opencl::compiler {
namespace {

using namespace ir;

// The taps of the last axis become further features, which are then shifted and added.
Value WithTapsAsFeatures(const Value& x, const Value& filter, const Window& window,
                         const Target& target) {
  constexpr int kVector = 8;
  const Costs& costs = target.family->costs;
  const int last = window.rank() - 1;
  const int64_t taps = window.taps[last], features = filter.dim(-1);
  const int64_t columns = RoundUp(taps * features, kVector), k = filter.size() / (taps * features);
  Window rest = window;
  rest.taps[last] = rest.strides[last] = rest.dilations[last] = 1;
  rest.before[last] = 0;
  rest.output[last] = window.input[last];
  const double direct =
      1.0 * window.output[last] * taps * k * RoundUp(features, costs.tile_columns);
  const double wider = window.input[last] *
                       (k * RoundUp(columns, costs.tile_columns) + costs.folded_storage * columns);
  const int64_t bytes = sizeof(float) * NumElements(rest.OutputShape(x.dim(0), columns));
  if (2 * wider > direct || !target.MayStoreExtra(bytes)) return {};

  const Dims shape = JoinDims({rest.taps, {x.dim(-1), taps * features}});
  const Value wide =
      PadAxis(Reshape(SwapAxes(filter, -3, -2), shape), -1, 0, columns - taps * features);
  const Value terms =
      Reshape(Convolve(x, Materialize(wide), rest), {-1, window.input[last], columns});
  const Value padded = PadAxis(terms, 1, window.before[last], window.After(last));
  const Value shifted = Strided(padded, {padded.dim(0), window.output[last], taps, features},
                                {padded.dim(1) * columns, window.strides[last] * columns,
                                 window.dilations[last] * columns + features, 1});
  return ReduceWindow(Reduction::kSum, shifted, {2});
}

// See kernels/routines/mend_filter_gradient.cl.
Value Mended(const Value& quick, const Value& x, const Value& dy, const Window& window) {
  constexpr int64_t kAxes = 3, kMostItems = 1 << 17;
  const int64_t rows = NumElements(SubDims(dy.shape(), 0, -2));
  const int64_t part_rows = CeilDiv(rows, CeilDiv(kMostItems, quick.size()));
  Routine routine;
  routine.file = "routines/mend_filter_gradient";
  routine.entry = "mend_filter_gradient";
  routine.defines = {{"T", StorageTypeName(x.dtype())},
                     {"WIDEN", IsHalf(x.dtype()) ? StrCat("from_", x.dtype()) : "(float)"}};
  routine.inputs = {quick, x, dy};
  routine.outputs = {{quick.dtype(), JoinDims({{CeilDiv(rows, part_rows)}, quick.shape()})}};
  for (int axis = window.rank() - kAxes; axis < window.rank(); ++axis) {
    const Dims sizes = axis < 0 ? Dims{1, 1, 1, 1, 0}
                                : Dims{window.input[axis], window.output[axis], window.taps[axis],
                                       window.dilations[axis], window.before[axis]};
    routine.sizes = JoinDims({routine.sizes, sizes});
  }
  routine.sizes = JoinDims({routine.sizes, {x.dim(-1), dy.dim(-1), rows, part_rows}});
  routine.items = NumElements(routine.outputs[0].shape);
  return Sum(Run(routine)[0], {0});
}

// Without strides, the image and the output's gradient can change places. The windows are then
// those of the thin one.
Value MirroredFilterGradient(const Value& x, const Value& dy, const Window& window,
                             const Target& target) {
  if (NumElements(window.strides) > 1 || NumElements(window.taps) == 1 ||
      dy.dim(-1) > std::min(x.dim(-1) / 2, target.family->costs.tile_columns) ||
      NumElements(window.input) > 2 * NumElements(window.output)) {
    return {};
  }
  Window mirrored = window;
  std::swap(mirrored.input, mirrored.output);
  for (int axis = 0; axis < window.rank(); ++axis)
    mirrored.before[axis] = window.Span(axis) - 1 - window.before[axis];
  const Value gradient = ConvolveFilterGradient(dy, x, mirrored, /*groups=*/1);
  return Mended(SwapAxes(Reverse(gradient, AxisRange(0, window.rank())), -1, -2), x, dy, window);
}

}  // namespace

const Node* AsWiderConvolution(const Node* node, const Target& target) {
  using Direction = ConvolutionNode::Direction;
  const ConvolutionNode& convolution = *node->As<ConvolutionNode>();
  if (!target.is_gpu() || convolution.groups > 1 || convolution.direction == Direction::kInput ||
      node->dtype != DType::kFloat32 ||
      convolution.multiplications() < target.family->costs.least_matrix_work) {
    return nullptr;
  }
  const Value x(node->operands[0], convolution.image());
  const Node* other = node->operands[1];
  return (convolution.direction == Direction::kForward
              ? WithTapsAsFeatures(x, {other, convolution.filter()}, convolution.window, target)
              : MirroredFilterGradient(x, {other, convolution.output()}, convolution.window,
                                       target))
      .node();
}

}  // namespace tf_opencl::compiler
