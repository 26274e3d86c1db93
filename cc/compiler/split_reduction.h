// Turns a long reduction into two stages: over parts of its axis, and then over the parts.

#ifndef TF_OPENCL_CC_COMPILER_SPLIT_REDUCTION_H_
#define TF_OPENCL_CC_COMPILER_SPLIT_REDUCTION_H_

#include "cc/compiler/target.h"
#include "cc/ir/node.h"

namespace tf_opencl::compiler {

// Any other node is returned as it is.
const ir::Node* SplitReduction(const ir::Node* node, const Target& target);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_COMPILER_SPLIT_REDUCTION_H_
