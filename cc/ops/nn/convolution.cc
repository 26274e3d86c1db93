// The convolution ops: their arguments are checked here, and cc/ir/convolution.h does the work.

#include "cc/ir/convolution.h"

#include <algorithm>

#include "cc/ops/array/indexing.h"
#include "cc/ops/nn/window.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

// What tells the families of ops apart.
struct Kind {
  int rank;
  // The filter is [taps..., channels, multiplier] and not [taps..., depth, features].
  bool depthwise = false;
};

struct Geometry {
  Window window;
  int64_t groups;
  // As cc/ir/convolution.h takes and gives them.
  Dims filter_shape, output_shape;
};

// The CPU's kernels disagree on the error for steps along the batch or the channels.
Code StepError(const OpCall& call) {
  const bool is_unimplemented = call.op() == "Conv2D" || call.op() == "Conv2DBackpropInput";
  return is_unimplemented ? Code::kUnimplemented : Code::kInvalidArgument;
}

// `input` is channels-last.
Geometry CheckGeometry(const OpCall& call, Kind kind, const Layout& layout, const Dims& input,
                       Dims filter) {
  Require(static_cast<int>(filter.size()) == kind.rank + 2, "filter must have rank ", kind.rank + 2,
          ", but has shape ", filter);
  const Dims strides = layout.SpatialEntries(call.IntsAttr("strides"), "strides", StepError(call));
  Dims dilations = call.IntsAttr("dilations");
  if (!dilations.empty()) {
    dilations = layout.SpatialEntries(dilations, "dilations", StepError(call));
  }

  const int64_t channels = input.back(), depth = filter[kind.rank];
  const Dims taps = SubDims(filter, 0, -2);
  int64_t groups = 1;
  if (kind.depthwise) {
    Require(channels == depth, "input and filter must have the same depth: ", channels, " vs ",
            depth);
    if (channels > 0) groups = channels;
    filter = JoinDims({taps, {channels / groups, channels * filter.back()}});
  } else {
    Require(depth > 0 && channels > 0 && channels % depth == 0,
            "input depth must be a positive multiple of filter depth: ", channels, " vs ", depth);
    groups = channels / depth;
    Require(filter.back() % groups == 0, "output depth must be evenly divisible by the number of ",
            "groups: ", filter.back(), " vs ", groups);
  }
  const Window window = MakeWindow(call, layout, SpatialDims(input), taps, strides, dilations);
  return {window, groups, filter, window.OutputShape(input.front(), filter.back())};
}

Value Forward(const OpCall& call, Kind kind, const Value& input) {
  const Layout layout(call, kind.rank);
  const Value x = layout.ToChannelsLast(input, "input"), filter = call.Input(1);
  // Conv2D alone may have no features.
  const Dims needed = call.op() == "Conv2D" ? SubDims(filter.shape(), 0, std::min(filter.rank(), 3))
                                            : filter.shape();
  Require(kind.depthwise || NumElements(needed) > 0, "filter must not have zero elements");
  const Geometry geometry = CheckGeometry(call, kind, layout, x.shape(), filter.shape());
  return layout.FromChannelsLast(
      Convolve(x, Reshape(filter, geometry.filter_shape), geometry.window));
}

// The generic op has any number of batch axes, and as many spatial axes as its filter says.
Value Conv(OpCall& call) {
  const Value x = call.Input(0), filter = call.Input(1);
  const int64_t batch_dims = call.IntAttr("batch_dims");
  const int rank = filter.rank() - 2;
  Require(rank == 2 || rank == 3, "the filter must have 2 or 3 spatial dimensions, but has shape ",
          filter.shape());
  Require(batch_dims >= 0 && batch_dims == x.rank() - rank - 1, "an input of shape ", x.shape(),
          " doesn't have ", batch_dims, " batch dimensions and ", rank, " spatial ones");
  const Dims batch = SubDims(x.shape(), 0, batch_dims);
  const Value flat = Reshape(x, JoinDims({{NumElements(batch)}, SubDims(x.shape(), batch_dims)}));
  const int64_t channels = Layout(call, rank).ToChannelsLast(flat.shape(), "input").back();
  const int64_t groups = call.IntAttr("groups");
  Require(groups > 0 && channels % groups == 0 && channels / groups == filter.dim(-2),
          "input depth must be `groups` times the filter depth: ", channels, " vs ", groups, " * ",
          filter.dim(-2));
  const Value y = Forward(call, {rank}, flat);
  return Reshape(y, JoinDims({batch, SubDims(y.shape(), 1)}));
}

Value InputGradient(OpCall& call, Kind kind) {
  const Layout layout(call, kind.rank);
  const Value filter = call.Input(1), dy = layout.ToChannelsLast(call.Input(2), "out_backprop");
  RequireRank(filter, kind.rank + 2, "filter");
  const Dims sizes = ReadShape(call, 0, "input_sizes");
  // Conv2DBackpropInput also takes the height and width alone.
  const bool only_spatial = kind.rank == 2 && !kind.depthwise && sizes.size() == 2;
  const Dims input = only_spatial ? JoinDims({{dy.dim(0)}, sizes, {filter.dim(-2)}})
                                  : layout.ToChannelsLast(sizes, "input_sizes");
  const Geometry geometry = CheckGeometry(call, kind, layout, input, filter.shape());
  RequireShape(dy, geometry.output_shape, "out_backprop, with its channels last,");
  return layout.FromChannelsLast(ConvolveInputGradient(dy, Reshape(filter, geometry.filter_shape),
                                                       geometry.window, geometry.groups));
}

Value FilterGradient(OpCall& call, Kind kind) {
  const Layout layout(call, kind.rank);
  const Value x = layout.ToChannelsLast(call.Input(0), "input");
  const Value dy = layout.ToChannelsLast(call.Input(2), "out_backprop");
  const Dims filter = ReadShape(call, 1, "filter_sizes");
  const Geometry geometry = CheckGeometry(call, kind, layout, x.shape(), filter);
  RequireShape(dy, geometry.output_shape, "out_backprop, with its channels last,");
  return Reshape(ConvolveFilterGradient(x, dy, geometry.window, geometry.groups), filter);
}

void RegisterKind(Kind kind, TypeSet types, const char* forward, const char* input_gradient,
                  const char* filter_gradient) {
  Register(forward, [kind](OpCall& call) { return Forward(call, kind, call.Input(0)); }).T(types);
  Register(input_gradient, [kind](OpCall& call) { return InputGradient(call, kind); })
      .T(types)
      .Host({"input_sizes"});
  Register(filter_gradient, [kind](OpCall& call) { return FilterGradient(call, kind); })
      .T(kFloats)
      .Host({"filter_sizes"});
}

TF_OPENCL_REGISTER_OPS {
  Register("Conv", Conv).T(kFloats | DType::kInt32);
  RegisterKind({2}, kFloats | DType::kInt32, "Conv2D", "Conv2DBackpropInput",
               "Conv2DBackpropFilter");
  RegisterKind({3}, kFloats, "Conv3D", "Conv3DBackpropInputV2", "Conv3DBackpropFilterV2");
  RegisterKind({2, /*depthwise=*/true}, kFloats, "DepthwiseConv2dNative",
               "DepthwiseConv2dNativeBackpropInput", "DepthwiseConv2dNativeBackpropFilter");
}

}  // namespace
}  // namespace tf_opencl::ops
