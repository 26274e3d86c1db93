// Winograd's F(4x4, 3x3): a convolution as 36 products of transformed tiles, with a quarter of the
// multiplications.

#ifndef TF_OPENCL_CC_PASSES_CONVOLUTION_WINOGRAD_H_
#define TF_OPENCL_CC_PASSES_CONVOLUTION_WINOGRAD_H_

#include <optional>

#include "cc/ir/node.h"

namespace tf_opencl::compiler {

// The product in the middle. Nothing if the method doesn't suit the convolution.
std::optional<ir::ProductNode> WinogradProduct(const ir::ConvolutionNode& convolution,
                                               ir::DType dtype);

// Records the method for a convolution's node.
const ir::Node* RecordWinograd(const ir::Node* node);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_PASSES_CONVOLUTION_WINOGRAD_H_
