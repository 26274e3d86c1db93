// Element-wise functions of one tensor, and the ops for their gradients.

#include <cmath>

#include "cc/ops/math/elementwise.h"
#include "cc/ops/math/generic_math.h"

namespace tf_opencl::ops {
namespace {

OpSpec& RegisterBuiltin(const char* name, const char* builtin) {
  return Register(name, [builtin](OpCall& call) { return Builtin(builtin, {call.Input(0)}); });
}

// `gradient` takes the forward op's result y, and dy, of which only the size must match.
void RegisterGradient(const char* name, Value (*gradient)(const Value& y, const Value& dy)) {
  Register(name, [gradient](OpCall& call) {
    const Value y = call.Input(0);
    return gradient(y, Reshape(call.Input(1), y.shape()));
  }).T(kContinuous);
}

// A zero gradient stays zero where the slope is infinite.
Value Chain(const Value& slope, const Value& dy) { return Select(dy == 0, 0, Conj(slope) * dy); }

Value Round(const Value& x) { return IsInteger(x.dtype()) ? x : Builtin("rint", {x}); }

// The function is never below -0.13, yet Rusticl's gives minus infinity for some arguments.
Value Lgamma(const Value& x) {
  const Value y = Builtin("lgamma", {x});
  return Select(y < -1, INFINITY, y);
}

bool ComplexToPart(const OpSpec::TypeChoice& types) {
  return types.at("Tout") == RealType(types.at("T"));
}

bool PartToComplex(const OpSpec::TypeChoice& types) {
  return types.at("T") == RealType(types.at("Tout"));
}

}  // namespace

TF_OPENCL_REGISTER_OPS {
  RegisterUnary("Abs", Abs).T(kFloats | kSigned);
  RegisterUnary("Neg", [](auto& x) { return -x; }).T(kContinuous | kSigned);
  RegisterUnary("Sign", generic::Sign).T(kContinuous | kSigned);
  RegisterUnary("Square", Square).T(kNumbers);
  for (const char* name : {"Reciprocal", "Inv"}) {
    RegisterUnary(name, [](auto& x) { return 1 / x; }).T(kContinuous | DType::kInt64);
  }

  RegisterUnary("Floor", Floor).T(kFloats);
  RegisterUnary("Ceil", Ceil).T(kFloats);
  RegisterUnary("Rint", Round).T(kFloats);
  RegisterUnary("Round", Round).T(kFloats | kIndices);
  RegisterUnary("IsNan", IsNan).T(kFloats);
  RegisterUnary("IsInf", IsInf).T(kFloats);
  RegisterUnary("IsFinite", IsFinite).T(kFloats);

  RegisterUnary("Sqrt", generic::Sqrt).T(kContinuous);
  RegisterUnary("Rsqrt", generic::Rsqrt).T(kContinuous);
  RegisterUnary("Exp", generic::Exp).T(kContinuous);
  RegisterUnary("Expm1", generic::Expm1).T(kContinuous);
  RegisterUnary("Log", generic::Log).T(kContinuous);
  RegisterUnary("Log1p", generic::Log1p).T(kContinuous);
  RegisterUnary("Sin", generic::Sin).T(kContinuous);
  RegisterUnary("Cos", generic::Cos).T(kContinuous);
  RegisterUnary("Tan", generic::Tan).T(kContinuous);
  RegisterUnary("Sinh", generic::Sinh).T(kContinuous);
  RegisterUnary("Cosh", generic::Cosh).T(kContinuous);
  RegisterUnary("Tanh", generic::Tanh).T(kContinuous);
  RegisterUnary("Sigmoid", generic::Sigmoid).T(kContinuous);
  RegisterBuiltin("Asin", "asin").T(kFloats);
  RegisterBuiltin("Acos", "acos").T(kFloats);
  RegisterBuiltin("Atan", "atan").T(kFloats);
  RegisterBuiltin("Asinh", "asinh").T(kFloats);
  RegisterBuiltin("Acosh", "acosh").T(kFloats);
  RegisterBuiltin("Atanh", "atanh").T(kFloats);
  RegisterUnary("Lgamma", Lgamma).T(kFloats);

  // Python conjugates y for these two, and the kernels do for the others.
  RegisterGradient("TanhGrad", [](auto& y, auto& dy) { return dy * (1 - y * y); });
  RegisterGradient("SigmoidGrad", [](auto& y, auto& dy) { return dy * y * (1 - y); });
  RegisterGradient("SqrtGrad", [](auto& y, auto& dy) { return Chain(0.5 / y, dy); });
  RegisterGradient("RsqrtGrad", [](auto& y, auto& dy) {
    return Chain(-0.5 * y * y, Chain(y, dy));  // y cubed could overflow where the result doesn't.
  });
  for (const char* name : {"ReciprocalGrad", "InvGrad"}) {
    RegisterGradient(name, [](auto& y, auto& dy) { return Chain(-y * y, dy); });
  }

  RegisterUnary("Real", Real).T(kComplexes).Where(ComplexToPart);
  RegisterUnary("Imag", Imag).T(kComplexes).Where(ComplexToPart);
  RegisterUnary("ComplexAbs", Abs).T(kComplexes).Where(ComplexToPart);
  RegisterUnary("Angle", generic::Angle).T(kComplexes).Where(ComplexToPart);
  RegisterUnary("Conj", Conj).T(kComplexes);
  RegisterBinary("Complex", [](auto& x, auto& y) { return Complex(x, y); }).Where(PartToComplex);

  RegisterUnary("ZerosLike", [](auto& x) { return Zeros(x.shape(), x.dtype()); }).ShapeOnly();
  RegisterUnary("OnesLike", [](auto& x) {
    return BroadcastTo(Literal(1, x.dtype()), x.shape());
  }).ShapeOnly();
}

}  // namespace tf_opencl::ops
