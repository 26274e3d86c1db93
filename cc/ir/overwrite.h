// Reading and writing a box of a tensor at a place that is known only at run time. `starts` is a
// vector of integers, one for each axis, and the box must lie inside the tensor.

#ifndef TF_OPENCL_CC_IR_OVERWRITE_H_
#define TF_OPENCL_CC_IR_OVERWRITE_H_

#include "cc/ir/node.h"
#include "cc/ir/value.h"

namespace tf_opencl::ir {

Value SliceAt(const Value& x, const Value& starts, const Dims& sizes);

// `x` with `piece` in it. Where that is all that changes of a large tensor, see in_place.h.
Value OverwriteAt(const Value& x, const Value& starts, const Value& piece);

// The elements of an OverwriteNode, each chosen from one of its two tensors.
Value AsSelection(const Node* overwrite);

}  // namespace tf_opencl::ir

#endif  // TF_OPENCL_CC_IR_OVERWRITE_H_
