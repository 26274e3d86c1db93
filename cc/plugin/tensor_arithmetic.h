// Sums and zeros of tensors that sit inside one of TensorFlow's containers, and so are in device
// memory even if they are int32.

#ifndef TF_OPENCL_CC_PLUGIN_TENSOR_ARITHMETIC_H_
#define TF_OPENCL_CC_PLUGIN_TENSOR_ARITHMETIC_H_

#include "cc/plugin/abi/context.h"

namespace tf_opencl::plugin {

abi::Tensor AddTensors(const abi::Context& context, const abi::Tensor& a, const abi::Tensor& b);
abi::Tensor ZerosLikeTensor(const abi::Context& context, const abi::Tensor& x);

}  // namespace tf_opencl::plugin

#endif  // TF_OPENCL_CC_PLUGIN_TENSOR_ARITHMETIC_H_
