// Prepares convolutions with few channels in a group to run as stencils.

#ifndef TF_OPENCL_CC_PASSES_CONVOLUTION_STENCIL_H_
#define TF_OPENCL_CC_PASSES_CONVOLUTION_STENCIL_H_

#include "cc/ir/node.h"
#include "cc/target/target.h"

namespace tf_opencl::compiler {

// The same elements from one stencil, or from several that share a large filter's rows. Null where
// another method does better.
const ir::Node* AsStencils(const ir::Node* convolution, const Target& target);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_PASSES_CONVOLUTION_STENCIL_H_
