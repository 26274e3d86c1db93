// Elementary functions that take complex numbers as well as real ones.

#ifndef TF_OPENCL_CC_OPS_MATH_GENERIC_MATH_H_
#define TF_OPENCL_CC_OPS_MATH_GENERIC_MATH_H_

#include "cc/ir/math.h"

namespace tf_opencl::ops::generic {

using ir::Value;

Value Angle(const Value& x);
// x / |x|, but zero for zero. Also takes signed integers.
Value Sign(const Value& x);

Value Exp(const Value& x);
Value Expm1(const Value& x);
Value Log(const Value& x);
Value Log1p(const Value& x);
Value Sqrt(const Value& x);
Value Rsqrt(const Value& x);
Value Pow(const Value& x, const Value& y);

Value Sin(const Value& x);
Value Cos(const Value& x);
Value Tan(const Value& x);
Value Sinh(const Value& x);
Value Cosh(const Value& x);
Value Tanh(const Value& x);
Value Sigmoid(const Value& x);

}  // namespace tf_opencl::ops::generic

#endif  // TF_OPENCL_CC_OPS_MATH_GENERIC_MATH_H_
