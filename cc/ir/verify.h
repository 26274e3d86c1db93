// The rules that every computation keeps, before and after each pass.

#ifndef TF_OPENCL_CC_IR_VERIFY_H_
#define TF_OPENCL_CC_IR_VERIFY_H_

#include "cc/ir/computation.h"

namespace tf_opencl::ir {

// Throws, with the rule and the node, if the types, sizes or operands of a node don't fit together.
void Verify(const Computation& computation);

}  // namespace tf_opencl::ir

#endif  // TF_OPENCL_CC_IR_VERIFY_H_
