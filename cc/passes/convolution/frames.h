// A convolution over three axes as one over two.

#ifndef TF_OPENCL_CC_PASSES_CONVOLUTION_FRAMES_H_
#define TF_OPENCL_CC_PASSES_CONVOLUTION_FRAMES_H_

#include <functional>

#include "cc/ir/value.h"

namespace tf_opencl::compiler {

// The first axis joins the batch, and a view makes its taps further channels of each group. `lower`
// computes the convolution that this leaves. If it gives null, so does this.
ir::Value ByFrames(const ir::Node* node, const std::function<ir::Value(const ir::Node*)>& lower);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_PASSES_CONVOLUTION_FRAMES_H_
