// Finds that a value is an input with few elements changed, such as a cache of keys after one more
// token. Given that input's memory, a plan need then write only those.

#ifndef TF_OPENCL_CC_IR_IN_PLACE_H_
#define TF_OPENCL_CC_IR_IN_PLACE_H_

#include "cc/ir/node.h"

namespace tf_opencl::ir {

// A node with the elements of `value` that, as the update of `input`, leaves the rest of it alone.
// Null if there is none, or it would not pay. It sees through scatters, overwrites, and stacking
// what was taken apart.
const Node* AsChangeOf(const Node* input, const Node* value);

}  // namespace tf_opencl::ir

#endif  // TF_OPENCL_CC_IR_IN_PLACE_H_
