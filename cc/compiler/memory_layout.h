// Gives every tensor of a plan its place.

#ifndef TF_OPENCL_CC_COMPILER_MEMORY_LAYOUT_H_
#define TF_OPENCL_CC_COMPILER_MEMORY_LAYOUT_H_

#include <optional>
#include <unordered_map>
#include <vector>

#include "cc/compiler/plan.h"
#include "cc/compiler/schedule.h"

namespace tf_opencl::compiler {

using Locations = std::unordered_map<const ir::Node*, Location>;

// `outputs` are the homes of the outputs. Fills in all of `contents` but the launches, and uploads
// the constants.
Locations LayOutMemory(const std::vector<std::optional<KernelCode>>& kernels,
                       const std::vector<Batch>& batches, int num_inputs, const ir::Nodes& outputs,
                       runtime::Device& device, Plan::Contents& contents);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_COMPILER_MEMORY_LAYOUT_H_
