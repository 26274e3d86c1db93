// Ops that copy out sliding windows.

#include "cc/ops/nn/window.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

Value ExtractPatches(const OpCall& call, int rank) {
  const Layout layout(call, rank);
  const Value x = layout.ToChannelsLast(call.Input(0), "input");
  const auto attribute = [&](const char* name) {
    if (!call.HasAttr(name)) return Dims{};
    const Dims list = call.IntsAttr(name);
    for (int64_t entry : SpatialDims(layout.ToChannelsLast(list, name))) {
      if (entry < 1) Fail(Code::kOutOfRange, name, " must be positive, but is ", list);
    }
    return layout.SpatialEntries(list, name, Code::kUnimplemented);
  };
  const Window window = MakeWindow(call, layout, SpatialDims(x.shape()), attribute("ksizes"),
                                   attribute("strides"), attribute("rates"));
  const int64_t depth = NumElements(JoinDims({window.taps, {x.dim(-1)}}));
  return Reshape(Windows(x, window), window.OutputShape(x.dim(0), depth));
}

TF_OPENCL_REGISTER_OPS {
  Register("ExtractImagePatches", [](OpCall& call) { return ExtractPatches(call, 2); });
  Register("ExtractVolumePatches", [](OpCall& call) { return ExtractPatches(call, 3); });
}

}  // namespace
}  // namespace tf_opencl::ops
