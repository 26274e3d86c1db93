#include "cc/ir/window.h"

#include <algorithm>
#include <utility>

#include "cc/base/arithmetic.h"
#include "cc/ir/views.h"

namespace tf_opencl::ir {

int64_t Window::After(int axis) const {
  return (output[axis] - 1) * strides[axis] + Span(axis) - before[axis] - input[axis];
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

}  // namespace tf_opencl::ir
