// Integer arithmetic on the host, for shapes, axes and loop counters.

#ifndef TF_OPENCL_CC_IR_EVALUATE_H_
#define TF_OPENCL_CC_IR_EVALUATE_H_

#include <functional>
#include <string>

#include "cc/ir/node.h"

namespace tf_opencl::ir {

// True for host inputs and constants, for small rearrangements of them, and for small integer
// and bool arithmetic on them. Floats are never computed with.
bool CanEvaluate(const Node& node);

// The bytes of a node that is on_host. Integer division by zero throws, as on the CPU.
std::string Evaluate(const Node* node, const std::function<const void*(int slot)>& input);

}  // namespace tf_opencl::ir

#endif  // TF_OPENCL_CC_IR_EVALUATE_H_
