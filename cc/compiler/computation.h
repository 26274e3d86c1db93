// What a plan is to compute.

#ifndef TF_OPENCL_CC_COMPILER_COMPUTATION_H_
#define TF_OPENCL_CC_COMPILER_COMPUTATION_H_

#include <vector>

#include "cc/ir/node.h"

namespace tf_opencl::compiler {

struct Computation {
  // When the plan has run, the memory of the input `variable` holds `value`.
  struct Update {
    const ir::Node* variable;
    const ir::Node* value;
  };

  // Each is written to a buffer of its own.
  ir::Nodes outputs;
  std::vector<Update> updates;

  ir::Nodes Roots() const {
    ir::Nodes roots = outputs;
    for (const Update& update : updates) roots.push_back(update.value);
    return roots;
  }
};

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_COMPILER_COMPUTATION_H_
