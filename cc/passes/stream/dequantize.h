// Rewrites the formula of weights that are stored in bytes, so that it takes few instructions.

#ifndef TF_OPENCL_CC_PASSES_STREAM_DEQUANTIZE_H_
#define TF_OPENCL_CC_PASSES_STREAM_DEQUANTIZE_H_

#include "cc/ir/node.h"

namespace tf_opencl::compiler {

// `weights` are float32 or of a half type. The result is float32, and is not rounded to a half type
// on the way, which would cost more than all the rest. If `through_denormals`, those with a zero
// point become DenormalCodes.
const ir::Node* Dequantize(const ir::Node* weights, bool through_denormals);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_PASSES_STREAM_DEQUANTIZE_H_
