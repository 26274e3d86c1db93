// Batch normalisation and local response normalisation, with their gradients.

#include <algorithm>

#include "cc/ops/nn/window.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

Layout BatchNormLayout(const OpCall& call) {
  const Value x = call.Input(0);
  Require(x.rank() == 4 || x.rank() == 5, "input must be 4 or 5-dimensional, but has shape ",
          x.shape());
  return Layout(call, x.rank() - 2);
}

Value PerChannel(const OpCall& call, int index, const Value& x, const char* name) {
  RequireShape(call.Input(index), {x.dim(-1)}, name);
  return call.Input(index);
}

// Some outputs exist only to carry cuDNN's working memory.
Results WithUnusedOutputs(const OpCall& call, Values values) {
  values.resize(call.num_outputs(), Zeros({0}, DType::kFloat32));
  return values;
}

Results FusedBatchNorm(OpCall& call) {
  const Layout layout = BatchNormLayout(call);
  const Value x = Widen(layout.ToChannelsLast(call.Input(0), "x"));
  const auto given_mean = [&] { return PerChannel(call, 3, x, "mean"); };
  const auto given_variance = [&] { return PerChannel(call, 4, x, "variance"); };

  Value mean, variance, running_mean, running_variance;
  if (call.BoolAttr("is_training")) {
    const Dims axes = AxisRange(0, x.rank() - 1);
    const double count = NumElements(SubDims(x.shape(), 0, -1));
    running_mean = mean = Mean(x, axes);
    variance = Mean(Square(x - mean), axes);
    running_variance = variance * Scalar(count / std::max(count - 1, 1.0), x.dtype());
    if (const double factor = call.FloatAttr("exponential_avg_factor"); factor != 1) {
      running_mean = given_mean() * (1 - factor) + running_mean * factor;
      running_variance = given_variance() * (1 - factor) + running_variance * factor;
    }
  } else {
    running_mean = mean = given_mean();
    running_variance = variance = given_variance();
  }
  const Value gain = PerChannel(call, 1, x, "scale") * Rsqrt(variance + call.FloatAttr("epsilon"));
  const Value y = (x - mean) * gain + PerChannel(call, 2, x, "offset");
  return WithUnusedOutputs(
      call, {layout.FromChannelsLast(y), running_mean, running_variance, mean, variance});
}

Results FusedBatchNormGrad(OpCall& call) {
  const Layout layout = BatchNormLayout(call);
  RequireShape(call.Input(1), call.Input(0).shape(), "x");
  const Value dy = Widen(layout.ToChannelsLast(call.Input(0), "y_backprop"));
  const Value x = layout.ToChannelsLast(call.Input(1), "x");
  const Value centered = x - PerChannel(call, 3, x, "reserve_space_1");
  const Value inverse_deviation =
      Rsqrt(PerChannel(call, 4, x, "reserve_space_2") + call.FloatAttr("epsilon"));

  const Dims axes = AxisRange(0, x.rank() - 1);
  const Value offset_gradient = Sum(dy, axes);
  const Value scale_gradient = Sum(dy * centered, axes) * inverse_deviation;
  Value dx = dy;
  if (call.BoolAttr("is_training")) {
    const int64_t count = NumElements(SubDims(x.shape(), 0, -1));
    dx = dy - offset_gradient / count - centered * (scale_gradient * inverse_deviation / count);
  }
  dx = dx * (PerChannel(call, 2, x, "scale") * inverse_deviation);
  return WithUnusedOutputs(call, {layout.FromChannelsLast(dx), scale_gradient, offset_gradient});
}

// The sum over the channels within `depth_radius` of each.
Value SumNeighbors(const OpCall& call, const Value& x) {
  const int64_t depth = x.dim(-1), wanted = call.IntAttr("depth_radius");
  Require(wanted >= 0 && wanted <= INT32_MAX - depth, "depth_radius ", wanted, " is out of range");
  const int64_t radius = std::min(wanted, depth);
  const Window window{{depth}, {2 * radius + 1}, {1}, {1}, {radius}, {depth}};
  const Value rows = Reshape(x, {NumElements(SubDims(x.shape(), 0, -1)), depth, 1});
  return Reshape(ReduceTaps(Reduction::kSum, Windows(rows, window), window), x.shape());
}

Value LocalNorm(const OpCall& call, const Value& x) {
  RequireRank(x, 4, "input");
  return call.FloatAttr("bias") + call.FloatAttr("alpha") * SumNeighbors(call, Square(x));
}

Value Damping(const OpCall& call, const Value& norm) {
  return Builtin("pow", {norm, -call.FloatAttr("beta")});
}

Value Lrn(OpCall& call) { return call.Input(0) * Damping(call, LocalNorm(call, call.Input(0))); }

Value LrnGrad(OpCall& call) {
  const Value dy = call.Input(0), x = call.Input(1), y = call.Input(2);
  RequireShape(x, dy.shape(), "input_image");
  RequireShape(y, dy.shape(), "output_image");
  const Value norm = LocalNorm(call, x);
  const double slope = -2 * call.FloatAttr("alpha") * call.FloatAttr("beta");
  return dy * Damping(call, norm) + slope * x * SumNeighbors(call, dy * y / norm);
}

TF_OPENCL_REGISTER_OPS {
  Register("FusedBatchNorm", FusedBatchNorm);
  Register("FusedBatchNormV2", FusedBatchNorm);
  Register("FusedBatchNormV3", FusedBatchNorm).Types("U", DType::kFloat32);
  Register("FusedBatchNormGrad", FusedBatchNormGrad);
  Register("FusedBatchNormGradV2", FusedBatchNormGrad);
  Register("FusedBatchNormGradV3", FusedBatchNormGrad);
  Register("LRN", Lrn);
  Register("LRNGrad", LrnGrad);
}

}  // namespace
}  // namespace tf_opencl::ops
