// Sliding windows over channels-last tensors, as views.

#ifndef TF_OPENCL_CC_IR_WINDOW_H_
#define TF_OPENCL_CC_IR_WINDOW_H_

#include <cstdint>

#include "cc/ir/math.h"
#include "cc/ir/reduce.h"

namespace tf_opencl::ir {

// Along each spatial axis, tap t of output o lies at the input position
// o * stride + t * dilation - before. Positions outside the input are padding.
struct Window {
  int rank() const { return static_cast<int>(input.size()); }
  // Where the taps are in the result of Windows.
  Dims TapAxes() const { return AxisRange(1 + rank(), 1 + 2 * rank()); }
  Dims OutputShape(int64_t batch, int64_t channels) const {
    return JoinDims({{batch}, output, {channels}});
  }
  // The input positions from a window's first tap to its last.
  int64_t Span(int axis) const { return (taps[axis] - 1) * dilations[axis] + 1; }
  // How far the last window reaches past the input's end.
  int64_t After(int axis) const;

  Dims input, taps, strides, dilations, before, output;
};

// The view [batch, outputs..., taps..., channels] of `x`.
Value Windows(const Value& x, const Window& window, const Operand& padding = 0);

// The adjoint of Windows: each input position sums the taps that lie on it, so a gradient needs no
// atomics. `windows` may have size 1 along tap axes. Each element is read at most once, so an
// expression is computed in place and never stored.
Value Fold(const Value& windows, const Window& window);

// [batch, positions..., channels] with an axis of size 1 for each tap axis.
Value WithTapAxes(const Value& x);

inline Value ReduceTaps(Reduction reduction, const Value& x, const Window& window) {
  return ReduceWindow(reduction, x, window.TapAxes());
}

}  // namespace tf_opencl::ir

#endif  // TF_OPENCL_CC_IR_WINDOW_H_
