#include "cc/ops/window.h"

#include <algorithm>
#include <string>

namespace tf_opencl::ops {
namespace {

constexpr int64_t kMostUnrolledTaps = 64;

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

// `side` is 0 for the padding before each spatial axis, and 1 for that after it.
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

}  // namespace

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

Value WithTapAxes(const Value& x) {
  return Reshape(x, JoinDims({SubDims(x.shape(), 0, -1), Dims(x.rank() - 2, 1), {x.dim(-1)}}));
}

Value ReduceTaps(Reduction reduction, const Value& x, const Window& window) {
  const Dims axes = window.TapAxes();
  const int64_t taps = NumElements(SubDims(x.shape(), axes.front(), axes.back() + 1));
  return taps <= kMostUnrolledTaps ? ReduceWindow(reduction, x, axes) : Reduce(reduction, x, axes);
}

Value Coordinate(int64_t size, int axis, int rank, DType dtype) {
  return Iota(WithDim(Dims(rank, 1), axis, size), axis, dtype);
}

Covers::Covers(const Window& window, int64_t batch) {
  const int rank = 1 + 2 * window.rank();
  outputs_.push_back(Coordinate(batch, 0, rank, IndexType(batch)));
  for (int axis = 0; axis < window.rank(); ++axis) {
    const int64_t taps = window.taps[axis], dilation = window.dilations[axis];
    const DType dtype = IndexType(window.input[axis] + window.before[axis] + Span(window, axis));
    // A literal, since dividing by a kernel argument is slow.
    const Value stride = Literal(window.strides[axis], dtype);
    const Value position =
        Coordinate(window.input[axis], 1 + axis, rank, dtype) + window.before[axis];
    // Without dilation every stride-th tap lands on a position. With it, each has to be tried.
    const int64_t count = dilation == 1 ? CeilDiv(taps, window.strides[axis]) : taps;
    const Value cover = Coordinate(count, window.TapAxes()[axis], rank, dtype);
    Value tap, output;
    if (dilation == 1) {
      tap = position % stride + cover * stride;
      output = position / stride - cover;
      if (taps % window.strides[axis] != 0) output = Select(tap < taps, output, -1);
    } else {
      tap = cover;
      const Value start = position - tap * dilation;
      output = Select(start % stride == 0, start / stride, -1);
    }
    outputs_.push_back(output);
    taps_.push_back(tap);
    tap_number_ = axis == 0 ? tap : tap_number_ * taps + tap;
  }
}

Value Covers::GatherWindows(const Value& windows) const {
  Values indices = outputs_;
  indices.insert(indices.end(), taps_.begin(), taps_.end());
  return At(windows, indices);
}

}  // namespace tf_opencl::ops
