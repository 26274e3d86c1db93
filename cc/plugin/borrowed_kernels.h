// Which of TensorFlow's CPU kernels also serve the device.

#ifndef TF_OPENCL_CC_PLUGIN_BORROWED_KERNELS_H_
#define TF_OPENCL_CC_PLUGIN_BORROWED_KERNELS_H_

namespace tf_opencl::plugin {

// Tensor lists, optionals, and the making of tensor arrays and reference variables. Their CPU
// kernels only pass tensors around, and have the stream executor copy and clear them, so the data
// stays on the device. TensorFlow itself offers only some of them to plug-ins, in six types.
void RegisterContainerKernels();

// Iterators, and the data sets that can follow copy_to_device. They do no arithmetic, and hand on
// tensors that are on the device already. The CPU's kernels come first, so any other data set stays
// on the host.
void RegisterDatasetKernels();

// An op on a variable must run where the variable is, so without a kernel it would be an error.
// These run such an op on the host, on copies of its variables. Any other kernel comes first.
// tf_opencl/kernel_registry.py knows them by their negative priority.
void RegisterHostFallbacks();

}  // namespace tf_opencl::plugin

#endif  // TF_OPENCL_CC_PLUGIN_BORROWED_KERNELS_H_
