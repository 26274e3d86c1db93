// What variant tensors hold.

#ifndef TF_OPENCL_CC_PLUGIN_ABI_VARIANTS_H_
#define TF_OPENCL_CC_PLUGIN_ABI_VARIANTS_H_

#include <functional>

#include "cc/plugin/abi/context.h"

namespace tf_opencl::plugin::abi {

// A CSRSparseMatrix is these, in this order: its int64 shape and the int32 offsets of its batches,
// both on the host, and then its row offsets, columns and values, on the device.
using SparseMatrix = std::vector<Tensor>;

SparseMatrix UnpackMatrix(const Tensor& variant);
Tensor PackMatrix(const SparseMatrix& matrix);

// These go into lists and optionals, however deep, and hand the tensors of numbers and the sparse
// matrices that they find, which are on the device, to their callbacks. Any other variant is left
// to the CPU's function for it. The commonest, a row of a ragged tensor, is always on the host.
Tensor ZerosLikeVariant(const Context& context, const Tensor& x,
                        const std::function<Tensor(const Tensor&)>& zeros_like);
Tensor AddVariants(const Context& context, const Tensor& a, const Tensor& b,
                   const std::function<Tensor(const Tensor&, const Tensor&)>& add);

}  // namespace tf_opencl::plugin::abi

#endif  // TF_OPENCL_CC_PLUGIN_ABI_VARIANTS_H_
