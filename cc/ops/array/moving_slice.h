// Slices at offsets that are not known while they are recorded, with one plan for all offsets. Each
// function gives no value where the slice should be recorded for its present offset: if that is a
// constant, or something is unusual or wrong.

#ifndef TF_OPENCL_CC_OPS_ARRAY_MOVING_SLICE_H_
#define TF_OPENCL_CC_OPS_ARRAY_MOVING_SLICE_H_

#include <optional>

#include "cc/ops/op_call.h"

namespace tf_opencl::ops {

// For Slice, whose begin and size have the right shapes.
Value SliceThatMoves(OpCall& call);

struct MovingBox {
  Value starts;
  Dims sizes;
  Dims shape;  // `sizes` with new axes added and indexed ones dropped.
};
// For StridedSlice and its gradient, whose inputs 1 to 3 are a subscript of `x`.
std::optional<MovingBox> SubscriptThatMoves(OpCall& call, const Value& x);

}  // namespace tf_opencl::ops

#endif  // TF_OPENCL_CC_OPS_ARRAY_MOVING_SLICE_H_
