// The kernel that runs a single op or a cluster through the executor.

#ifndef TF_OPENCL_CC_PLUGIN_KERNEL_ADAPTER_H_
#define TF_OPENCL_CC_PLUGIN_KERNEL_ADAPTER_H_

#include <string>

#include "cc/graph/signature.h"

namespace tf_opencl::plugin {

void RegisterCompiledKernel(const std::string& op, const graph::KernelDef& kernel);

// Lets the executor see `enable_op_determinism`.
void ConnectSwitches();

}  // namespace tf_opencl::plugin

#endif  // TF_OPENCL_CC_PLUGIN_KERNEL_ADAPTER_H_
