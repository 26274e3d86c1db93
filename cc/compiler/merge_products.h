// An unrolled loop leaves many small products, and most needn't be done step by step.

#ifndef TF_OPENCL_CC_COMPILER_MERGE_PRODUCTS_H_
#define TF_OPENCL_CC_COMPILER_MERGE_PRODUCTS_H_

#include "cc/ir/node.h"

namespace tf_opencl::compiler {

// Products by the same matrix that don't depend on each other become one with more rows. A sum of
// products, such as the gradient of that matrix, becomes one with a longer k.
ir::Nodes MergeProducts(const ir::Nodes& roots);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_COMPILER_MERGE_PRODUCTS_H_
