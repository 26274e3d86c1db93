// The largest element of each window, and the way back to it: what max pooling and morphological
// dilation share. `windows` is [batch, outputs..., taps..., channels].

#ifndef TF_OPENCL_CC_OPS_NN_PEAKS_H_
#define TF_OPENCL_CC_OPS_NN_PEAKS_H_

#include "cc/ops/nn/window.h"

namespace tf_opencl::ops {

// As on the CPU, the search starts from the lowest finite number and passes over NaN.
Value Peaks(const Value& windows, const Window& window);
Value LowestFinite(DType dtype);

// The row-major number of each tap, as [taps..., 1].
Value TapNumbers(const Window& window);

// The number of each window's first tap at which `chosen` holds, else the number of taps.
Value FirstTap(const Value& chosen, const Window& window);

// `x` at the one tap of each window that `taps` names, and zeros at the others.
Value AtTaps(const Value& x, const Value& taps, const Window& window);

}  // namespace tf_opencl::ops

#endif  // TF_OPENCL_CC_OPS_NN_PEAKS_H_
