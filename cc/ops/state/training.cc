// The optimizers' update rules: Apply* and SparseApply*, on resources and on references.

#include <array>

#include "cc/ops/math/elementwise.h"
#include "cc/ops/math/generic_math.h"
#include "cc/ops/state/training_step.h"

namespace tf_opencl::ops {
namespace {

using Step = TrainingStep;

template <size_t kCount>
std::array<Value, kCount> First(const Values& values) {
  std::array<Value, kCount> first;
  for (size_t i = 0; i < kCount; ++i) first[i] = values.at(i);
  return first;
}

// An exponential moving average after one more sample.
Value Blend(const Value& average, const Value& sample, const Value& decay) {
  return average + (sample - average) * (1 - decay);
}

// x, moved towards zero by `amount` but not beyond.
Value Shrink(const Value& x, const Value& amount) {
  return generic::Sign(x) * Maximum(Abs(x) - amount, 0);
}

Value ProximalStep(const Value& var, const Value& grad, const Value& rate, const Value& l1,
                   const Value& l2) {
  return Shrink(var - rate * grad, rate * Maximum(l1, 0)) / (1 + rate * l2);
}

void CheckPenalties(const Step& s, const Value& l1, const Value& l2) {
  s.call.Check((l1 >= 0) & (l2 >= 0), "regularization strengths must not be negative");
}

void GradientDescent(Step& s) { s.slots = {s.slots[0] - s.scalars[0] * s.grad}; }

void ProximalGradientDescent(Step& s) {
  const auto [lr, l1, l2] = First<3>(s.scalars);
  s.slots = {ProximalStep(s.slots[0], s.grad, lr, l1, l2)};
}

void Momentum(Step& s) {
  const auto [lr, momentum] = First<2>(s.scalars);
  const Value accum = s.slots[1] * momentum + s.grad;
  const Value direction = s.call.BoolAttr("use_nesterov") ? accum * momentum + s.grad : accum;
  s.slots = {s.slots[0] - lr * direction, accum};
}

void KerasMomentum(Step& s) {
  const auto [lr, momentum] = First<2>(s.scalars);
  const Value accum = s.slots[1] * momentum - lr * s.grad;
  const Value change = s.call.BoolAttr("use_nesterov") ? accum * momentum - lr * s.grad : accum;
  s.slots = {s.slots[0] + change, accum};
}

// Version 2 adds epsilon.
void Adagrad(Step& s) {
  const Value accum = s.call.BoolAttr("update_slots") ? s.slots[1] + Square(s.grad) : s.slots[1];
  const Value root = generic::Sqrt(accum);
  const Value divisor = s.scalars.size() == 2 ? root + s.scalars[1] : root;
  s.slots = {s.slots[0] - s.scalars[0] * s.grad / divisor, accum};
}

void ProximalAdagrad(Step& s) {
  const auto [lr, l1, l2] = First<3>(s.scalars);
  s.call.Check(lr > 0, "lr must be positive");
  CheckPenalties(s, l1, l2);
  const Value accum = s.slots[1] + Square(s.grad);
  s.slots = {ProximalStep(s.slots[0], s.grad, lr * Rsqrt(accum), l1, l2), accum};
}

void AdagradDualAveraging(Step& s) {
  const auto [lr, l1, l2, global_step] = First<4>(s.scalars);
  const Value steps = Cast(global_step, ComputeType(lr.dtype()));
  const Value sum = s.slots[1] + s.grad, squares = s.slots[2] + Square(s.grad);
  s.slots = {-lr * Shrink(sum, steps * Maximum(l1, 0)) / (l2 * steps * lr + Sqrt(squares)), sum,
             squares};
}

void Adadelta(Step& s) {
  const auto [lr, rho, epsilon] = First<3>(s.scalars);
  const Value accum = Blend(s.slots[1], Square(s.grad), rho);
  const Value update =
      generic::Sqrt(s.slots[2] + epsilon) * generic::Rsqrt(accum + epsilon) * s.grad;
  s.slots = {s.slots[0] - lr * update, accum, Blend(s.slots[2], Square(update), rho)};
}

// The centered form has the mean gradient as its first accumulator.
void RmsProp(Step& s) {
  const auto [lr, rho, momentum, epsilon] = First<4>(s.scalars);
  Value& mean_square = s.slots[s.slots.size() - 2];
  Value& velocity = s.slots.back();
  Value variance = mean_square = Blend(mean_square, Square(s.grad), rho);
  if (s.slots.size() == 4) {
    s.slots[1] = Blend(s.slots[1], s.grad, rho);
    variance = mean_square - Square(s.slots[1]);
  }
  velocity = velocity * momentum + lr * s.grad * generic::Rsqrt(variance + epsilon);
  s.slots[0] = s.slots[0] - velocity;
}

// AMSGrad has the largest second moment so far as a third accumulator.
void Adam(Step& s) {
  const auto [beta1_power, beta2_power, lr, beta1, beta2, epsilon] = First<6>(s.scalars);
  const bool is_amsgrad = s.slots.size() == 4;
  Value m = s.slots[1] = Blend(s.slots[1], s.grad, beta1);
  Value v = s.slots[2] = Blend(s.slots[2], Square(s.grad), beta2);
  if (is_amsgrad) {
    v = s.slots[3] = Maximum(s.slots[3], v);
  } else if (s.call.BoolAttr("use_nesterov")) {
    m = Blend(m, s.grad, beta1);
  }
  const Value rate = lr * generic::Sqrt(1 - beta2_power) / (1 - beta1_power);
  s.slots[0] = s.slots[0] - rate * m / (generic::Sqrt(v) + epsilon);
}

void AdaMax(Step& s) {
  const auto [beta1_power, lr, beta1, beta2, epsilon] = First<5>(s.scalars);
  const Value m = Blend(s.slots[1], s.grad, beta1), v = Maximum(beta2 * s.slots[2], Abs(s.grad));
  s.slots = {s.slots[0] - lr / (1 - beta1_power) * (m / (v + epsilon)), m, v};
}

template <bool kIsPower>
void SignRule(Step& s) {
  const auto [lr, base, sign_decay, beta] = First<4>(s.scalars);
  const Value m = Blend(s.slots[1], s.grad, beta);
  const Value agreement = sign_decay * generic::Sign(s.grad) * generic::Sign(m);
  const Value scale = kIsPower ? Exp(base * agreement) : base + agreement;
  s.slots = {s.slots[0] - lr * scale * s.grad, m};
}

// Version 2 adds l2_shrinkage, before lr_power.
void Ftrl(Step& s) {
  const auto [lr, l1, l2] = First<3>(s.scalars);
  const auto [var, old_accum, old_linear] = First<3>(s.slots);
  const Value lr_power = s.scalars.back();
  const bool is_scaled = s.call.BoolAttr("multiply_linear_by_lr");
  s.call.Check(is_scaled ? lr >= 0 : lr > 0, "lr must be positive");
  s.call.Check(lr_power <= 0, "lr_power must not be positive");
  CheckPenalties(s, l1, l2);

  const auto scaled = [&, lr = lr](const Value& x) { return is_scaled ? x * lr : x; };
  const auto weight = [&, lr = lr](const Value& accum) {
    const Value power = generic::Pow(accum, -lr_power);
    return is_scaled ? power : power / lr;
  };
  const Value grad = s.scalars.size() == 5 ? s.grad + 2 * s.scalars[3] * var : s.grad;
  const Value accum = old_accum + Square(s.grad);
  const Value linear = old_linear + scaled(grad) - (weight(accum) - weight(old_accum)) * var;
  const Value solution = -Shrink(linear, scaled(l1)) / (weight(accum) + 2 * scaled(l2));
  s.slots = {Select(Abs(linear) > scaled(l1), solution, 0), accum, linear};
}

// TensorFlow has no form on references of its newest rules; such a registration is ignored.
void RegisterForms(const std::string& name, const TrainingRule& rule, TypeSet types,
                   bool is_sparse) {
  const auto apply = [rule, is_sparse](OpCall& call) {
    (is_sparse ? ApplySparse : ApplyDense)(call, rule);
    return Results();
  };
  for (OpSpec* spec : {&Register("Resource" + name, apply).WithoutVariable(Code::kInternal),
                       &Register(name, apply).InPlace()}) {
    spec->T(types);
    if (is_sparse) spec->ReadsDevice();
  }
}

void RegisterDense(const std::string& name, const TrainingRule& rule, TypeSet types) {
  RegisterForms("Apply" + name, rule, types, /*is_sparse=*/false);
}

void RegisterBoth(const std::string& name, const TrainingRule& rule, TypeSet types) {
  RegisterDense(name, rule, types);
  RegisterForms("SparseApply" + name, rule, types, /*is_sparse=*/true);
  const auto apply = [rule](OpCall& call) {
    ApplyToDistinctRows(call, rule);
    return Results();
  };
  Register("ResourceSparseApply" + name + "Padded", apply)
      .T(types)
      .WithoutVariable(Code::kInternal)
      .InClustersOnly();
}

}  // namespace

TF_OPENCL_REGISTER_OPS {
  // Each rule comes with its number of variables and the position of its gradient.
  RegisterDense("GradientDescent", {GradientDescent, 1, 2}, kContinuous);
  RegisterBoth("ProximalGradientDescent", {ProximalGradientDescent, 1, 4}, kFloats);
  RegisterBoth("Momentum", {Momentum, 2, 3}, kContinuous);
  RegisterBoth("KerasMomentum", {KerasMomentum, 2, 3}, kContinuous);
  RegisterBoth("Adagrad", {Adagrad, 2, 3}, kContinuous);
  RegisterBoth("AdagradV2", {Adagrad, 2, 4}, kContinuous);
  RegisterBoth("ProximalAdagrad", {ProximalAdagrad, 2, 5}, kFloats);
  RegisterBoth("AdagradDA", {AdagradDualAveraging, 3, 3}, kFloats);
  RegisterBoth("Adadelta", {Adadelta, 3, 6}, kContinuous);
  RegisterBoth("RMSProp", {RmsProp, 3, 7}, kContinuous);
  RegisterBoth("CenteredRMSProp", {RmsProp, 4, 8}, kContinuous);
  RegisterDense("Adam", {Adam, 3, 9}, kContinuous);
  RegisterDense("AdamWithAmsgrad", {Adam, 4, 10}, kFloats);
  RegisterDense("AdaMax", {AdaMax, 3, 8}, kFloats);
  RegisterDense("AddSign", {SignRule<false>, 2, 6}, kFloats);
  RegisterDense("PowerSign", {SignRule<true>, 2, 6}, kFloats);
  RegisterBoth("Ftrl", {Ftrl, 3, 3}, kFloats);
  RegisterBoth("FtrlV2", {Ftrl, 3, 3}, kFloats);
}

}  // namespace tf_opencl::ops
