// The kernel of graph::kLoopOp.

#ifndef TF_OPENCL_CC_PLUGIN_LOOP_KERNEL_H_
#define TF_OPENCL_CC_PLUGIN_LOOP_KERNEL_H_

#include "cc/graph/signature.h"

namespace tf_opencl::plugin {

void RegisterLoopKernel(const graph::KernelDef& kernel);

}  // namespace tf_opencl::plugin

#endif  // TF_OPENCL_CC_PLUGIN_LOOP_KERNEL_H_
