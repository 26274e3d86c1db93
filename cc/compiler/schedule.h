// Puts kernels in order, and lets those with the same body share a launch.

#ifndef TF_OPENCL_CC_COMPILER_SCHEDULE_H_
#define TF_OPENCL_CC_COMPILER_SCHEDULE_H_

#include <optional>
#include <vector>

#include "cc/compiler/codegen/kernel_code.h"
#include "cc/compiler/group.h"

namespace tf_opencl::compiler {

// The groups that one launch runs.
using Batch = std::vector<int>;

// `kernels` has an entry for each group, which is empty if the group has nothing to do.
std::vector<Batch> Schedule(const std::vector<Group>& groups,
                            const std::vector<std::optional<KernelCode>>& kernels);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_COMPILER_SCHEDULE_H_
