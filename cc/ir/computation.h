// What a plan is to compute.

#ifndef TF_OPENCL_CC_IR_COMPUTATION_H_
#define TF_OPENCL_CC_IR_COMPUTATION_H_

#include <vector>

#include "cc/ir/node.h"

namespace tf_opencl::ir {

struct Computation {
  // When the plan has run, the memory of the input `variable` holds `value`.
  struct Update {
    const Node* variable;
    const Node* value;
  };

  // Each is written to a buffer of its own.
  Nodes outputs;
  std::vector<Update> updates;

  Nodes Roots() const {
    Nodes roots = outputs;
    for (const Update& update : updates) roots.push_back(update.value);
    return roots;
  }

  void SetRoots(const Nodes& roots) {
    auto next = roots.begin();
    for (const Node*& output : outputs) output = *next++;
    for (Update& update : updates) update.value = *next++;
  }
};

}  // namespace tf_opencl::ir

#endif  // TF_OPENCL_CC_IR_COMPUTATION_H_
