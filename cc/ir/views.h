// Rearrangements. None moves data: each becomes index arithmetic in the kernel that reads it.
// All keep the element type.

#ifndef TF_OPENCL_CC_IR_VIEWS_H_
#define TF_OPENCL_CC_IR_VIEWS_H_

#include <cstdint>

#include "cc/ir/math.h"
#include "cc/ir/value.h"

namespace tf_opencl::ir {

// One size may be -1.
Value Reshape(const Value& x, Dims shape);
Value Flatten(const Value& x);
Value ExpandDims(const Value& x, int axis);
Value Squeeze(const Value& x, int axis);
Value BroadcastTo(const Value& x, const Dims& shape);
Value Transpose(const Value& x, const Dims& permutation);
Value MoveAxis(const Value& x, int from, int to);
Value SwapAxes(const Value& x, int a, int b);
Value Reverse(const Value& x, const Dims& axes);

// Along each axis, `sizes` elements from `begin`, `steps` apart (1 if empty; may be negative).
Value Slice(const Value& x, const Dims& begin, const Dims& sizes, const Dims& steps = {});
Value SliceAxis(const Value& x, int axis, int64_t begin, int64_t size, int64_t step = 1);
// The element at `index` of `axis`, without that axis.
Value Pick(const Value& x, int axis, int64_t index);

// Element (i, j, ...) is x's flat element offset + i * strides[0] + j * strides[1] + ...
// Strides may be zero, negative or overlapping, as for sliding windows.
Value Strided(const Value& x, const Dims& shape, const Dims& strides, int64_t offset = 0);

// Negative amounts crop. `fill` is a scalar.
Value Pad(const Value& x, const Dims& before, const Dims& after, const Operand& fill = 0);
Value PadAxis(const Value& x, int axis, int64_t before, int64_t after, const Operand& fill = 0);
// Puts steps[axis] - 1 zeros between neighbours: the inverse of a strided slice.
Value Dilate(const Value& x, const Dims& steps);

Value Concat(const Values& pieces, int axis);
Value Stack(const Values& pieces, int axis);

// Indexes the leading axes by integer tensors that broadcast together, as NumPy's x[i, j] does.
// The result has their shape, followed by x's remaining axes. Any index out of range, negative
// ones included, gives zeros. With Iota, this expresses every rearrangement not listed above.
Value At(const Value& x, const Values& indices);
// NumPy's take: `axis` is replaced by the axes of `indices`.
Value Take(const Value& x, const Value& indices, int axis);
// NumPy's take_along_axis: `indices` has x's rank, and its shape but for `axis`.
Value TakeAlong(const Value& x, const Value& indices, int axis);

// `x`, stored once and not computed anew by each reader. The compiler decides this well enough
// by itself, except where a layout is wanted for its own sake.
Value Materialize(const Value& x);

}  // namespace tf_opencl::ir

#endif  // TF_OPENCL_CC_IR_VIEWS_H_
