// Convolution and its two gradients in any number of dimensions, as products of views.
//
// x is [batch, inputs..., channels] and dy is [batch, outputs..., features]. The filter is
// [taps..., channels / groups, features], so its shape tells the number of groups. With one
// channel in each group the convolution is depthwise, and is computed directly.

#ifndef TF_OPENCL_CC_OPS_NN_CONVOLVE_H_
#define TF_OPENCL_CC_OPS_NN_CONVOLVE_H_

#include <cstdint>

#include "cc/ops/nn/window.h"

namespace tf_opencl::ops {

Value Convolve(const Value& x, const Value& filter, const Window& window);
Value ConvolveInputGradient(const Value& dy, const Value& filter, const Window& window,
                            int64_t groups);
Value ConvolveFilterGradient(const Value& x, const Value& dy, const Window& window, int64_t groups);

}  // namespace tf_opencl::ops

#endif  // TF_OPENCL_CC_OPS_NN_CONVOLVE_H_
