// TensorFlow's definitions of the ops in cc/ops/ that it doesn't have itself.

#ifndef TF_OPENCL_CC_PLUGIN_OWN_OPS_H_
#define TF_OPENCL_CC_PLUGIN_OWN_OPS_H_

namespace tf_opencl::plugin {

// Must come before the first use of OpDefinitions().
void DefineOwnOps();

}  // namespace tf_opencl::plugin

#endif  // TF_OPENCL_CC_PLUGIN_OWN_OPS_H_
