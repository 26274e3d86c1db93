// Reading and writing the tensor arrays of TensorFlow 1. borrowed_kernels.cc has the ops that make
// and close them.

#ifndef TF_OPENCL_CC_PLUGIN_TENSOR_ARRAY_KERNELS_H_
#define TF_OPENCL_CC_PLUGIN_TENSOR_ARRAY_KERNELS_H_

namespace tf_opencl::plugin {

void RegisterTensorArrayKernels();

}  // namespace tf_opencl::plugin

#endif  // TF_OPENCL_CC_PLUGIN_TENSOR_ARRAY_KERNELS_H_
