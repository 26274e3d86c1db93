// Finds the subgroups that work on a device.

#ifndef TF_OPENCL_CC_EXECUTOR_SUBGROUP_PROBE_H_
#define TF_OPENCL_CC_EXECUTOR_SUBGROUP_PROBE_H_

#include "cc/runtime/device.h"
#include "cc/target/target.h"

namespace tf_opencl::executor {

// The best dialect, and the largest size up to the family's lanes, with which every work-item has
// heard from every other one of its subgroup. Each device is probed once.
compiler::Subgroups ProvenSubgroups(runtime::Device& device, const compiler::Target& target);

}  // namespace tf_opencl::executor

#endif  // TF_OPENCL_CC_EXECUTOR_SUBGROUP_PROBE_H_
