// Conversions of float8 and int4, which no kernel computes with. A Value holds them as uint8.

#ifndef TF_OPENCL_CC_OPS_MATH_NARROW_TYPES_H_
#define TF_OPENCL_CC_OPS_MATH_NARROW_TYPES_H_

#include "cc/ops/registry.h"

namespace tf_opencl::ops {

// Gives float32 or int8.
Value FromNarrow(const Value& bytes, DType narrow);
// Floats round to the nearest, and overflow to infinity, or to NaN in a type without one.
// Integers wrap around.
Value ToNarrow(const Value& x, DType narrow);

}  // namespace tf_opencl::ops

#endif  // TF_OPENCL_CC_OPS_MATH_NARROW_TYPES_H_
