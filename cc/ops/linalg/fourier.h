// Discrete Fourier transforms of any length along one axis, in O(n log n). No tensor is empty.

#ifndef TF_OPENCL_CC_OPS_LINALG_FOURIER_H_
#define TF_OPENCL_CC_OPS_LINALG_FOURIER_H_

#include <cstdint>

#include "cc/ops/op_call.h"

namespace tf_opencl::ops {

// The sign of the exponent.
enum class Direction { kForward = -1, kInverse = 1 };

// The inverse is divided by the length.
Value Transform(const Value& x, int axis, Direction direction);
// The first n / 2 + 1 frequencies of n real samples.
Value TransformReal(const Value& x, int axis);
// The n real samples that have those frequencies.
Value InvertReal(const Value& spectrum, int axis, int64_t n);

}  // namespace tf_opencl::ops

#endif  // TF_OPENCL_CC_OPS_LINALG_FOURIER_H_
