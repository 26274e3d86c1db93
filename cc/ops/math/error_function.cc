// Erf and Erfc. GELU spends its time here, and some runtimes' built-ins branch on each element,
// so float32 has forms of its own. The coefficients are least-squares fits for relative error.

#include "cc/ops/math/elementwise.h"

namespace tf_opencl::ops {
namespace {

// The highest power comes first.
Value Polynomial(const Value& x, std::initializer_list<double> coefficients) {
  Value sum;
  for (double c : coefficients) sum = sum ? sum * x + c : Literal(c, x.dtype());
  return sum;
}

// exp(-x * x), without the error that rounding the square would cause for a large x.
Value Gaussian(const Value& x, bool was_half) {
  if (was_half) return Builtin("native_exp", {-x * x});  // The square is exact.
  const Value head = Bitcast(Bitcast(x, DType::kUint32) >> 12 << 12, DType::kFloat32);
  return Exp(-head * head) * Exp((head - x) * (head + x));
}

// erfc(|x|).
Value Tail(const Value& x) {
  const Value z = Minimum(Abs(x), 10.2);  // The result is zero from here on.
  // A true division has a branch for divisors far from these, which keeps elements from
  // overlapping.
  const Value divisor = 1 + z * 0.5, rough = Builtin("native_recip", {divisor});
  const Value t = IsHalf(x.dtype()) ? rough : rough + rough * (1 - divisor * rough);
  return Gaussian(z, IsHalf(x.dtype())) *
         (t *
          Polynomial(t - 0.5, {-0.0601541623, 0.0490460135, 0.0954740942, -0.103148848,
                               -0.171870694, 0.145749763, 0.558939099, 0.68716085, 0.510791361}));
}

Value Erfc(const Value& x) {
  if (NeedsFp64(x.dtype())) return Builtin("erfc", {x});
  return Select(x == 0, 1, Select(x < 0, 2 - Tail(x), Tail(x)));
}

Value Erf(const Value& x) {
  if (NeedsFp64(x.dtype())) return Builtin("erf", {x});
  const Value near_zero = x * Polynomial(x * x, {-0.000562539906, 0.00491602672, -0.0267099552,
                                                 0.112801306, -0.37612319, 1.12837911});
  return Select(Abs(x) < 1, near_zero, Select(x < 0, Tail(x) - 1, 1 - Tail(x)));
}

}  // namespace

TF_OPENCL_REGISTER_OPS {
  RegisterUnary("Erf", Erf).T(kFloats);
  RegisterUnary("Erfc", Erfc).T(kFloats);
}

}  // namespace tf_opencl::ops
