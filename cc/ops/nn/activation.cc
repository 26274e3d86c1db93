// Activation functions that are ops of their own, and their gradients.

#include "cc/ops/registry.h"
#include "cc/ops/release.h"

namespace tf_opencl::ops {
namespace {

constexpr double kSeluScale = 1.0507009873554804934;
constexpr double kSeluScaleAlpha = 1.7580993408473768599;

OpFunction Activation(Value (*function)(const Value& x)) {
  return [function](OpCall& call) { return function(call.Input(0)); };
}

// The second input is the activation's argument or its result, whichever TensorFlow passes.
void RequireGradientShape(const OpCall& call) {
  RequireShape(call.Input(0), call.Input(1).shape(), "gradients");
}

OpFunction Gradient(Value (*function)(const Value& dy, const Value& at)) {
  return [function](OpCall& call) {
    RequireGradientShape(call);
    return function(call.Input(0), call.Input(1));
  };
}

// A product and not a choice, so that an overflowed gradient shows as NaN, as on the CPU.
Value Gate(const Value& dy, const Value& open) { return dy * Cast(open, dy.dtype()); }

Value NanAtNan(const Value& gradient, const Value& at) {
  if (!ReleaseHas(Change::kActivationGradientsKeepNan)) return gradient;
  return Select(IsNan(at), Cast(at, gradient.dtype()), gradient);
}

Value Relu(const Value& x) { return Select(x < 0, 0, x); }
Value ReluGrad(const Value& dy, const Value& x) { return Gate(dy, x > 0); }

Value Relu6(const Value& x) { return Select(x > 6, 6, Relu(x)); }
Value Relu6Grad(const Value& dy, const Value& x) {
  return NanAtNan(Gate(dy, (x > 0) & (x < 6)), x);
}

Value Leak(const OpCall& call, const Value& value, const Value& x) {
  return Select(x > 0, Widen(value), value * call.FloatAttr("alpha"));
}
Value LeakyRelu(OpCall& call) { return Leak(call, call.Input(0), call.Input(0)); }
Value LeakyReluGrad(OpCall& call) {
  RequireGradientShape(call);
  return NanAtNan(Leak(call, call.Input(0), call.Input(1)), call.Input(1));
}

Value Elu(const Value& x) { return Select(x < 0, Builtin("expm1", {x}), Widen(x)); }
Value EluGrad(const Value& dy, const Value& y) {
  return NanAtNan(Select(y < 0, dy * (y + 1), Widen(dy)), y);
}

Value Selu(const Value& x) {
  return Select(x < 0, kSeluScaleAlpha * Builtin("expm1", {x}), kSeluScale * x);
}
Value SeluGrad(const Value& dy, const Value& y) {
  return dy * Select(y >= 0, kSeluScale, y + kSeluScaleAlpha);
}

Value Softplus(const Value& x) { return Widen(Relu(x)) + Log1p(Exp(-Abs(x))); }
Value SoftplusGrad(const Value& dy, const Value& x) { return dy * Sigmoid(x); }

Value Softsign(const Value& x) { return x / (Abs(x) + 1); }
Value SoftsignGrad(const Value& dy, const Value& x) { return dy / Square(Abs(x) + 1); }

TF_OPENCL_REGISTER_OPS {
  Register("Relu", Activation(Relu)).T(kReals);
  Register("ReluGrad", Gradient(ReluGrad)).T(kFloats);
  Register("Relu6", Activation(Relu6)).T(kFloats);
  Register("Relu6Grad", Gradient(Relu6Grad)).T(kFloats);
  Register("LeakyRelu", LeakyRelu).T(kFloats);
  Register("LeakyReluGrad", LeakyReluGrad).T(kFloats);
  Register("Elu", Activation(Elu)).T(kFloats);
  Register("EluGrad", Gradient(EluGrad)).T(kFloats);
  Register("Selu", Activation(Selu)).T(kFloats);
  Register("SeluGrad", Gradient(SeluGrad)).T(kFloats);
  Register("Softplus", Activation(Softplus)).T(kFloats);
  Register("SoftplusGrad", Gradient(SoftplusGrad)).T(kFloats);
  Register("Softsign", Activation(Softsign)).T(kFloats);
  Register("SoftsignGrad", Gradient(SoftsignGrad)).T(kFloats);
}

}  // namespace
}  // namespace tf_opencl::ops
