// Winograd's F(4x4, 3x3): a convolution as 36 products of transformed tiles, with a quarter of the
// multiplications. Shapes are as in convolve.h, and results are float32.

#ifndef TF_OPENCL_CC_OPS_NN_WINOGRAD_H_
#define TF_OPENCL_CC_OPS_NN_WINOGRAD_H_

#include "cc/ops/nn/window.h"

namespace tf_opencl::ops {

// For a convolution of one group.
bool SuitsWinograd(const Value& x, const Window& window, int64_t features);

Value WinogradConvolve(const Value& x, const Value& filter, const Window& window);
Value WinogradFilterGradient(const Value& x, const Value& dy, const Window& window);

}  // namespace tf_opencl::ops

#endif  // TF_OPENCL_CC_OPS_NN_WINOGRAD_H_
