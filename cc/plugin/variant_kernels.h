// AddN, ZerosLike and Conj on variants, which gradients need.

#ifndef TF_OPENCL_CC_PLUGIN_VARIANT_KERNELS_H_
#define TF_OPENCL_CC_PLUGIN_VARIANT_KERNELS_H_

namespace tf_opencl::plugin {

void RegisterVariantKernels();

}  // namespace tf_opencl::plugin

#endif  // TF_OPENCL_CC_PLUGIN_VARIANT_KERNELS_H_
