// Kernels for the device that are made out of TensorFlow's CPU kernels. The C API can reach
// neither those nor the inside of a variant, so borrowed_kernels.cc alone uses the C++ API.

#ifndef TF_OPENCL_CC_PLUGIN_BORROWED_KERNELS_H_
#define TF_OPENCL_CC_PLUGIN_BORROWED_KERNELS_H_

namespace tf_opencl::plugin {

// Tensor lists and optionals. Their CPU kernels only pass tensors around, and have the stream
// executor copy and clear them, so the data stays on the device. TensorFlow itself offers only
// some of them to plug-ins, in six types.
void RegisterContainerKernels();

// An op on a variable must run where the variable is, so without a kernel it would be an error.
// These run such an op on the host, on copies of its variables. Any other kernel comes first.
// tf_opencl/kernel_registry.py knows them by their negative priority.
void RegisterHostFallbacks();

}  // namespace tf_opencl::plugin

#endif  // TF_OPENCL_CC_PLUGIN_BORROWED_KERNELS_H_
