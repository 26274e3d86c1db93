// Grey-scale dilation, through which TensorFlow also expresses erosion.

#include "cc/ops/nn/peaks.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

struct Dilation {
  explicit Dilation(const OpCall& call) {
    const Layout layout(call, 2);
    // Stored, since the sums are compared for equality with their maximum.
    const Value x = layout.ToChannelsLast(Materialize(call.Input(0)), "input");
    const Value filter = Materialize(call.Input(1));
    RequireRank(filter, 3, "filter");
    Require(x.dim(-1) == filter.dim(-1), "input and filter must have the same depth: ", x.dim(-1),
            " vs ", filter.dim(-1));
    const auto attribute = [&](const char* name) {
      return layout.SpatialEntries(call.IntsAttr(name), name, Code::kUnimplemented);
    };
    window = MakeWindow(call, layout, SpatialDims(x.shape()), SubDims(filter.shape(), 0, -1),
                        attribute("strides"), attribute("rates"));
    sums = Cast(Windows(x, window, Lowest(x.dtype())) + filter, x.dtype());
    peaks = Peaks(sums, window);
  }

  // The gradient of `sums`.
  Value Gradient(const OpCall& call) const {
    RequireShape(call.Input(2), peaks.shape(), "out_backprop");
    const Value winners = FirstTap(sums == WithTapAxes(peaks), window);
    return AtTaps(WithTapAxes(call.Input(2)), winners, window);
  }

  Window window;
  Value sums, peaks;
};

Value Dilation2D(OpCall& call) { return Dilation(call).peaks; }

Value InputGradient(OpCall& call) {
  const Dilation dilation(call);
  return Fold(dilation.Gradient(call), dilation.window);
}

Value FilterGradient(OpCall& call) { return Sum(Dilation(call).Gradient(call), {0, 1, 2}); }

TF_OPENCL_REGISTER_OPS {
  Register("Dilation2D", Dilation2D).T(kFloats);
  Register("Dilation2DBackpropInput", InputGradient).T(kFloats);
  Register("Dilation2DBackpropFilter", FilterGradient).T(kFloats);
}

}  // namespace
}  // namespace tf_opencl::ops
