// A convolution with few features would fill few of a tile's columns, and read its image once for
// each tap. These methods turn it into one that has more.

#ifndef TF_OPENCL_CC_PASSES_CONVOLUTION_THIN_H_
#define TF_OPENCL_CC_PASSES_CONVOLUTION_THIN_H_

#include "cc/ir/node.h"
#include "cc/target/target.h"

namespace tf_opencl::compiler {

// The same elements by way of another convolution. Null where that doesn't pay.
const ir::Node* AsWiderConvolution(const ir::Node* convolution, const Target& target);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_PASSES_CONVOLUTION_THIN_H_
