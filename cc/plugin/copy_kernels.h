// Ops that copy bytes into a tensor that others already hold: the assignment of a reference
// variable, and the two ops that tf.parallel_stack turns into. Run on the CPU, they would write
// into a copy of it.

#ifndef TF_OPENCL_CC_PLUGIN_COPY_KERNELS_H_
#define TF_OPENCL_CC_PLUGIN_COPY_KERNELS_H_

namespace tf_opencl::plugin {

void RegisterCopyKernels();

}  // namespace tf_opencl::plugin

#endif  // TF_OPENCL_CC_PLUGIN_COPY_KERNELS_H_
