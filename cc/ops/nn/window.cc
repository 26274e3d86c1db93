#include "cc/ops/nn/window.h"

#include <algorithm>
#include <string>

namespace tf_opencl::ops {
namespace {

// Attributes are 64 bits wide, but TensorFlow's kernels refuse what doesn't fit in 32. That also
// keeps the products of two of them from overflowing.
void RequireInRange(const Dims& list, int64_t least, const char* name) {
  for (int64_t entry : list) {
    Require(entry >= least && entry <= INT32_MAX, name, " must be between ", least, " and ",
            INT32_MAX, ", but got ", list);
  }
}

}  // namespace

Dims ExplicitPadding(const OpCall& call, const Layout& layout, int side) {
  const Dims pairs =
      call.HasAttr("explicit_paddings") ? call.IntsAttr("explicit_paddings") : Dims{};
  if (call.StringAttr("padding") != "EXPLICIT") {
    Require(pairs.empty(), "explicit_paddings must be empty unless the padding is EXPLICIT");
    return Dims(layout.rank(), 0);
  }
  const size_t axes = layout.rank() + 2;
  Require(pairs.size() == 2 * axes, "explicit_paddings must have ", 2 * axes, " entries, but is ",
          pairs);
  RequireInRange(pairs, 0, "explicit_paddings");
  Dims amounts;
  for (size_t axis = 0; axis < axes; ++axis) amounts.push_back(pairs[2 * axis + side]);
  amounts = layout.ToChannelsLast(amounts, "explicit_paddings");
  Require(amounts.front() == 0 && amounts.back() == 0,
          "explicit_paddings must be 0 for the batch and the channels, but is ", pairs);
  return SpatialDims(amounts);
}

Layout::Layout(const OpCall& call, int rank) : rank_(rank) {
  const std::string format = call.HasAttr("data_format") ? call.StringAttr("data_format") : "";
  Require(format != "NCHW_VECT_C", "the data format NCHW_VECT_C is only for quantized tensors");
  channels_first_ = StartsWith(format, "NC") || format == "CHANNELS_FIRST";
}

Value Layout::ToChannelsLast(const Value& x, const char* name) const {
  RequireRank(x, rank_ + 2, name);
  return channels_first_ ? MoveAxis(x, 1, -1) : x;
}

Dims Layout::ToChannelsLast(Dims dims, const char* name) const {
  Require(static_cast<int>(dims.size()) == rank_ + 2, name, " must have ", rank_ + 2,
          " entries, but is ", dims);
  if (channels_first_) std::rotate(dims.begin() + 1, dims.begin() + 2, dims.end());
  return dims;
}

Value Layout::FromChannelsLast(const Value& x) const {
  return channels_first_ ? MoveAxis(x, -1, 1) : x;
}

Dims Layout::SpatialEntries(const Dims& list, const char* name, Code code) const {
  const Dims entries = ToChannelsLast(list, name);
  RequireInRange(entries, 1, name);
  if (entries.front() != 1 || entries.back() != 1) {
    Fail(code, name, " must be 1 for the batch and the channels, but is ", list);
  }
  return SpatialDims(entries);
}

Window MakeWindow(const OpCall& call, const Layout& layout, const Dims& input, const Dims& taps,
                  const Dims& strides, const Dims& dilations) {
  RequireInRange(taps, 1, "the window's sizes");
  Window window{input,
                taps,
                strides,
                dilations.empty() ? Dims(input.size(), 1) : dilations,
                ExplicitPadding(call, layout, 0),
                Dims(input.size())};
  const Dims after = ExplicitPadding(call, layout, 1);
  const bool same = call.StringAttr("padding") == "SAME";
  for (int axis = 0; axis < window.rank(); ++axis) {
    const int64_t stride = strides[axis], span = window.Span(axis);
    if (same) {
      window.output[axis] = CeilDiv(input[axis], stride);
      window.before[axis] = std::max<int64_t>(window.After(axis), 0) / 2;
      continue;
    }
    const int64_t padded = window.before[axis] + input[axis] + after[axis];
    window.output[axis] = (padded - span + stride) / stride;
    Require(window.output[axis] >= 0, "Computed output size would be negative: a window of ", span,
            " doesn't fit in ", padded, " elements");
  }
  return window;
}

Value Coordinate(int64_t size, int axis, int rank, DType dtype) {
  return Iota(WithDim(Dims(rank, 1), axis, size), axis, dtype);
}

}  // namespace tf_opencl::ops
