// The op that stands for a cluster in a graph that is about to run.

#ifndef TF_OPENCL_CC_PLUGIN_CLUSTER_OP_H_
#define TF_OPENCL_CC_PLUGIN_CLUSTER_OP_H_

namespace tf_opencl::plugin {

// Defines the op and registers its kernel.
void RegisterClusterOp();

}  // namespace tf_opencl::plugin

#endif  // TF_OPENCL_CC_PLUGIN_CLUSTER_OP_H_
