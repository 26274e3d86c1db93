// Matrix products and convolutions.

#ifndef TF_OPENCL_CC_COMPILER_PRODUCT_PRODUCT_H_
#define TF_OPENCL_CC_COMPILER_PRODUCT_PRODUCT_H_

#include "cc/compiler/codegen/kernel_writer.h"

namespace tf_opencl::compiler {

// Returns a node with the same elements that suits the target, such as a sum over parts of k.
const ir::Node* LowerProduct(const ir::Node* product, const Target& target);

KernelCode WriteProductKernel(KernelWriter& kernel);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_COMPILER_PRODUCT_PRODUCT_H_
