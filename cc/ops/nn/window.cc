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

int64_t Span(const Window& window, int axis) {
  return (window.taps[axis] - 1) * window.dilations[axis] + 1;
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

int64_t Window::After(int axis) const {
  return (output[axis] - 1) * strides[axis] + Span(*this, axis) - before[axis] - input[axis];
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
    const int64_t stride = strides[axis], span = Span(window, axis);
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

Value Windows(const Value& x, const Window& window, const Operand& padding) {
  const Dims shape = JoinDims({{x.dim(0)}, window.output, window.taps, {x.dim(-1)}});
  if (NumElements(shape) == 0) return Zeros(shape, x.dtype());

  Dims before(x.rank(), 0), after(x.rank(), 0);
  for (int axis = 0; axis < window.rank(); ++axis) {
    before[axis + 1] = std::max<int64_t>(window.before[axis], 0);
    after[axis + 1] = std::max<int64_t>(window.After(axis), 0);
  }
  const Value padded = Pad(x, before, after, padding);

  const Dims pitches = RowMajorStrides(padded.shape());
  Dims output_strides, tap_strides;
  int64_t offset = 0;
  for (int axis = 0; axis < window.rank(); ++axis) {
    const int64_t pitch = pitches[axis + 1];
    output_strides.push_back(window.strides[axis] * pitch);
    tap_strides.push_back(window.dilations[axis] * pitch);
    offset += (before[axis + 1] - window.before[axis]) * pitch;
  }
  return Strided(padded, shape, JoinDims({{pitches[0]}, output_strides, tap_strides, {1}}), offset);
}

// Counted from the start of the padding, position q * stride + r is tap r + m * stride of output
// q - m, for each m. A dilated axis first has its outputs spread out, which makes its stride 1.
Value Fold(const Value& windows, const Window& window) {
  const int rank = window.rank();
  const Dims batch = {windows.dim(0)}, channels = {windows.dim(-1)};
  Value x = BroadcastTo(windows, JoinDims({batch, window.output, window.taps, channels}));
  const Dims shape = JoinDims({batch, window.input, channels});
  if (x.size() == 0 || NumElements(shape) == 0) return Zeros(shape, ComputeType(x.dtype()));

  Dims strides = window.strides, spread(x.rank(), 1);
  for (int axis = 0; axis < rank; ++axis) {
    if (window.dilations[axis] > 1) std::swap(strides[axis], spread[1 + axis]);
  }
  x = Dilate(x, spread);

  Dims rounds, covers, before(x.rank(), 0), after(x.rank(), 0);
  for (int axis = 0; axis < rank; ++axis) {
    rounds.push_back(CeilDiv(window.before[axis] + window.input[axis], strides[axis]));
    covers.push_back(CeilDiv(window.taps[axis], strides[axis]));
    before[1 + axis] = (covers[axis] - 1) * window.dilations[axis];
    after[1 + axis] = std::max<int64_t>(rounds[axis] - x.dim(1 + axis), 0);
    after[1 + rank + axis] = covers[axis] * strides[axis] - window.taps[axis];
  }
  x = Pad(x, before, after);

  const Dims pitches = RowMajorStrides(x.shape());
  Dims split, split_steps, positions, cover_steps;
  int64_t offset = 0;
  for (int axis = 0; axis < rank; ++axis) {
    const int64_t per_output = pitches[1 + axis], per_tap = pitches[1 + rank + axis];
    split.insert(split.end(), {rounds[axis], strides[axis]});
    split_steps.insert(split_steps.end(), {per_output, per_tap});
    positions.push_back(rounds[axis] * strides[axis]);
    cover_steps.push_back(strides[axis] * per_tap - window.dilations[axis] * per_output);
    offset += before[1 + axis] * per_output;
  }
  x = Strided(x, JoinDims({batch, split, covers, channels}),
              JoinDims({{pitches[0]}, split_steps, cover_steps, {1}}), offset);
  x = Slice(Reshape(x, JoinDims({batch, positions, covers, channels})),
            JoinDims({{0}, window.before, Dims(rank + 1, 0)}),
            JoinDims({batch, window.input, covers, channels}));
  return ReduceTaps(Reduction::kSum, x, window);
}

Value WithTapAxes(const Value& x) {
  return Reshape(x, JoinDims({SubDims(x.shape(), 0, -1), Dims(x.rank() - 2, 1), {x.dim(-1)}}));
}

Value Coordinate(int64_t size, int axis, int rank, DType dtype) {
  return Iota(WithDim(Dims(rank, 1), axis, size), axis, dtype);
}

}  // namespace tf_opencl::ops
