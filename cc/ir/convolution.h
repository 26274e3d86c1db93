// Convolution and its two gradients in any number of dimensions. The compiler chooses their method.
//
// x is [batch, inputs..., channels] and dy is [batch, outputs..., features]. The filter is
// [taps..., channels / groups, features], so its shape tells the number of groups. With one
// channel in each group the convolution is depthwise. Half types yield float32, but for the
// input's gradient.

#ifndef TF_OPENCL_CC_IR_CONVOLUTION_H_
#define TF_OPENCL_CC_IR_CONVOLUTION_H_

#include <cstdint>

#include "cc/ir/window.h"

namespace tf_opencl::ir {

Value Convolve(const Value& x, const Value& filter, const Window& window);
Value ConvolveInputGradient(const Value& dy, const Value& filter, const Window& window,
                            int64_t groups);
Value ConvolveFilterGradient(const Value& x, const Value& dy, const Window& window, int64_t groups);

}  // namespace tf_opencl::ir

#endif  // TF_OPENCL_CC_IR_CONVOLUTION_H_
