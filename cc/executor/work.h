// A rough measure of what computing some values costs, in elements moved through memory.

#ifndef TF_OPENCL_CC_EXECUTOR_WORK_H_
#define TF_OPENCL_CC_EXECUTOR_WORK_H_

#include <unordered_set>

#include "cc/ir/node.h"

namespace tf_opencl::executor {

class WorkMeter {
 public:
  // The work of the node and of those of its ancestors that no earlier call has counted.
  double Count(const ir::Node* root);

 private:
  std::unordered_set<const ir::Node*> counted_;
};

}  // namespace tf_opencl::executor

#endif  // TF_OPENCL_CC_EXECUTOR_WORK_H_
