// The kernels of ops on sparse matrices, which unpack each variant into the tensors that it holds.

#ifndef TF_OPENCL_CC_PLUGIN_MATRIX_KERNELS_H_
#define TF_OPENCL_CC_PLUGIN_MATRIX_KERNELS_H_

#include <string>

#include "cc/graph/signature.h"
#include "cc/plugin/abi/context.h"

namespace tf_opencl::plugin {

void RegisterMatrixKernel(const std::string& op, const graph::KernelDef& kernel);

// These take and give variants.
abi::Tensor AddMatrices(const abi::Context& context, const abi::Tensor& a, const abi::Tensor& b);
abi::Tensor ZerosLikeMatrix(const abi::Context& context, const abi::Tensor& x);

}  // namespace tf_opencl::plugin

#endif  // TF_OPENCL_CC_PLUGIN_MATRIX_KERNELS_H_
