#include "cc/ops/math/generic_math.h"

namespace tf_opencl::ops::generic {
namespace {

using ir::Builtin;
using ir::Complex;

bool IsReal(const Value& x) { return !IsComplex(x.dtype()); }

// size * factor, where a zero factor wins over a size that has overflowed.
Value Scaled(const Value& size, const Value& factor) {
  return Select(factor == 0, factor, size * factor);
}

Value TimesI(const Value& z) { return Complex(-Imag(z), Real(z)); }
Value OverI(const Value& z) { return Complex(Imag(z), -Real(z)); }

}  // namespace

Value Angle(const Value& x) { return Builtin("atan2", {Imag(x), Real(x)}); }

Value Sign(const Value& x) {
  if (IsReal(x)) return Select(x > 0, 1, Select(x < 0, -1, x));
  const Value size = Abs(x);
  return Select(size == 0, x, Complex(Real(x) / size, Imag(x) / size));
}

Value Exp(const Value& x) {
  if (IsReal(x)) return ir::Exp(x);
  const Value size = ir::Exp(Real(x));
  return Complex(size * Cos(Imag(x)), Scaled(size, Sin(Imag(x))));
}

Value Expm1(const Value& x) {
  if (IsReal(x)) return Builtin("expm1", {x});
  const Value angle = Imag(x);
  return Complex(Expm1(Real(x)) * Cos(angle) - 2 * Square(Sin(angle / 2)), Imag(generic::Exp(x)));
}

Value Log(const Value& x) { return IsReal(x) ? ir::Log(x) : Complex(ir::Log(Abs(x)), Angle(x)); }

Value Log1p(const Value& x) {
  if (IsReal(x)) return ir::Log1p(x);
  const Value far = generic::Log(x + 1);
  const Value near = ir::Log1p(Real(x) * (Real(x) + 2) + Square(Imag(x))) / 2;
  return Complex(Select(Abs(x) < 0.5, near, Real(far)), Imag(far));
}

Value Sqrt(const Value& x) {
  if (IsReal(x)) return ir::Sqrt(x);
  // The larger part comes from a sum, and the smaller from it, so that nothing cancels.
  const Value larger = ir::Sqrt(Abs(Real(x)) / 2 + Abs(x) / 2);
  const Value smaller = Select(larger == 0, 0, Abs(Imag(x)) / (2 * larger));
  const Value is_left = Real(x) < 0;
  return Complex(Select(is_left, smaller, larger),
                 Builtin("copysign", {Select(is_left, larger, smaller), Imag(x)}));
}

Value Rsqrt(const Value& x) { return IsReal(x) ? ir::Rsqrt(x) : 1 / generic::Sqrt(x); }

Value Pow(const Value& x, const Value& y) {
  if (IsReal(x)) return Builtin("pow", {x, y});
  return Select(y == 0, 1, Select((x == 0) & (Real(y) > 0), 0, generic::Exp(y * generic::Log(x))));
}

Value Sin(const Value& x) { return IsReal(x) ? Builtin("sin", {x}) : OverI(Sinh(TimesI(x))); }

Value Cos(const Value& x) { return IsReal(x) ? Builtin("cos", {x}) : Cosh(TimesI(x)); }

Value Tan(const Value& x) {
  return IsReal(x) ? Builtin("tan", {x}) : OverI(generic::Tanh(TimesI(x)));
}

Value Sinh(const Value& x) {
  if (IsReal(x)) return Builtin("sinh", {x});
  return Complex(Sinh(Real(x)) * Cos(Imag(x)), Scaled(Cosh(Real(x)), Sin(Imag(x))));
}

Value Cosh(const Value& x) {
  if (IsReal(x)) return Builtin("cosh", {x});
  return Complex(Cosh(Real(x)) * Cos(Imag(x)), Scaled(Sinh(Real(x)), Sin(Imag(x))));
}

Value Tanh(const Value& x) {
  if (IsReal(x)) return ir::Tanh(x);
  // The result has converged long before the limit, and the square below can't overflow.
  const Value real = Clamp(Real(x), -40, 40);
  const Value denominator = Square(Sinh(real)) + Square(Cos(Imag(x)));
  return Complex(Sinh(real) * Cosh(real) / denominator, Sin(Imag(x)) * Cos(Imag(x)) / denominator);
}

Value Sigmoid(const Value& x) {
  if (IsReal(x)) return ir::Sigmoid(x);
  const Value is_left = Real(x) < 0;
  const Value small = generic::Exp(Select(is_left, x, -x));
  return Select(is_left, small, 1) / (1 + small);
}

}  // namespace tf_opencl::ops::generic
