#include "cc/ir/convolution.h"

#include "cc/ir/graph.h"

namespace tf_opencl::ir {
namespace {

using Direction = ConvolutionNode::Direction;

Value Record(const ConvolutionNode& convolution, const Value& a, const Value& b, DType dtype,
             const Dims& shape) {
  if (a.size() == 0 || b.size() == 0 || NumElements(shape) == 0) return Zeros(shape, a.dtype());
  return {AddNode(convolution, dtype, NumElements(shape), {a.node(), b.node()}), shape};
}

}  // namespace

Value Convolve(const Value& x, const Value& filter, const Window& window) {
  const int64_t groups = filter.size() ? x.dim(-1) / filter.dim(-2) : 1;
  const ConvolutionNode convolution{Direction::kForward, x.dim(0), x.dim(-1),
                                    filter.dim(-1),      groups,   window};
  return Record(convolution, x, filter, ComputeType(x.dtype()), convolution.output());
}

Value ConvolveInputGradient(const Value& dy, const Value& filter, const Window& window,
                            int64_t groups) {
  const ConvolutionNode convolution{Direction::kInput, dy.dim(0), groups * filter.dim(-2),
                                    filter.dim(-1),    groups,    window};
  return Record(convolution, dy, filter, dy.dtype(), convolution.image());
}

Value ConvolveFilterGradient(const Value& x, const Value& dy, const Window& window,
                             int64_t groups) {
  const ConvolutionNode convolution{Direction::kFilter, x.dim(0), x.dim(-1),
                                    dy.dim(-1),         groups,   window};
  return Record(convolution, x, dy, ComputeType(x.dtype()), convolution.filter());
}

}  // namespace tf_opencl::ir
