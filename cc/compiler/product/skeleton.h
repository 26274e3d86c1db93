// Puts a product's kernel together from the files of kernels/product/ and the generated slots.

#ifndef TF_OPENCL_CC_COMPILER_PRODUCT_SKELETON_H_
#define TF_OPENCL_CC_COMPILER_PRODUCT_SKELETON_H_

#include <array>

#include "cc/compiler/codegen/kernel_writer.h"
#include "cc/compiler/product/tiling.h"

namespace tf_opencl::compiler {

// `sources` are the stored tensors under the operands' views.
KernelCode FillSkeleton(KernelWriter& kernel, const Problem& problem, const Tiling& tiling,
                        const std::array<const ir::Node*, 2>& sources);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_COMPILER_PRODUCT_SKELETON_H_
