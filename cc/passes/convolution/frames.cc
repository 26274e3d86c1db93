#include "cc/passes/convolution/frames.h"

#include "cc/ir/convolution.h"
#include "cc/ir/graph.h"
#include "cc/ir/ir.h"

namespace tf_opencl::compiler {
namespace {

using namespace ir;
using Direction = ConvolutionNode::Direction;

Window AlongAxes(Window window, int first, int end) {
  for (Dims* sizes : {&window.input, &window.taps, &window.strides, &window.dilations,
                      &window.before, &window.output}) {
    *sizes = SubDims(*sizes, first, end);
  }
  return window;
}

bool MovesNothing(const Window& window) {
  return NumElements(window.taps) * NumElements(window.strides) == 1 &&
         window.input == window.output && window.before == Dims(window.rank(), 0);
}

// From [batch, frames, height, width, groups * depth] to
// [batch * outputs, height, width, groups * taps * depth].
Value WithTapsAsDepth(const Value& x, const Window& time, int64_t groups) {
  const Value windows = Windows(Reshape(x, {x.dim(0), x.dim(1), -1}), time);
  const int64_t images = x.dim(0) * time.output[0];
  const Value split = Reshape(windows, {images, time.taps[0], -1, x.dim(-1) / groups});
  return Reshape(SwapAxes(split, 1, 2), {images, x.dim(2), x.dim(3), -1});
}

// Over the output's gradient with the strides' gaps in it, for a reversed filter.
Window Adjoint(const Window& time) {
  const int64_t frames = (time.output[0] - 1) * time.strides[0] + 1;
  return {{frames},  time.taps, {1}, time.dilations, {time.Span(0) - 1 - time.before[0]},
          time.input};
}

}  // namespace

Value ByFrames(const Node* node, const std::function<Value(const Node*)>& lower) {
  ConvolutionNode convolution = *node->As<ConvolutionNode>();
  const Window time = AlongAxes(convolution.window, 0, 1);
  const Window plane = AlongAxes(convolution.window, 1, 3);
  if (MovesNothing(plane)) {
    convolution.window = AlongAxes(convolution.window, 0, 2);
    convolution.window.input[1] = convolution.window.output[1] = NumElements(plane.input);
    return lower(AddNode(convolution, node->dtype, node->size, node->operands));
  }

  const int64_t groups = convolution.groups, taps = time.taps[0];
  const int64_t depth = convolution.channels / groups, area = NumElements(plane.taps);
  const Node *a = node->operands[0], *b = node->operands[1];
  if (convolution.direction == Direction::kInput) {
    const Value dy = Dilate(Value(a, convolution.output()), {1, time.strides[0], 1, 1, 1});
    const Value reversed =
        Reverse(Value(b, {taps, area * depth * groups, convolution.features / groups}), {0});
    const Value filter = Reshape(SwapAxes(reversed, 0, 1), JoinDims({plane.taps, {depth, -1}}));
    return lower(
        ConvolveInputGradient(WithTapsAsDepth(dy, Adjoint(time), groups), filter, plane, groups)
            .node());
  }
  const Value x = WithTapsAsDepth(Value(a, convolution.image()), time, groups);
  if (convolution.direction == Direction::kForward) {
    const Value filter = SwapAxes(Value(b, {taps, area, depth * convolution.features}), 0, 1);
    return lower(
        Convolve(x, Reshape(filter, JoinDims({plane.taps, {taps * depth, -1}})), plane).node());
  }
  const Value dy(b, plane.OutputShape(x.dim(0), convolution.features));
  const Value gradient = lower(ConvolveFilterGradient(x, dy, plane, groups).node());
  return gradient ? SwapAxes(Reshape(gradient, {area, taps, -1}), 0, 1) : gradient;
}

}  // namespace tf_opencl::compiler
