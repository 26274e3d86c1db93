#include "cc/ops/nn/peaks.h"

#include <cfloat>

namespace tf_opencl::ops {

Value LowestFinite(DType dtype) {
  switch (dtype) {
    case DType::kFloat16:
      return Literal(-0x1.ffcp15, dtype);
    case DType::kBfloat16:
      return Literal(-0x1.fep127, dtype);
    case DType::kFloat32:
      return Literal(-FLT_MAX, dtype);
    case DType::kFloat64:
      return Literal(-DBL_MAX, dtype);
    default:
      return Lowest(dtype);
  }
}

Value Peaks(const Value& windows, const Window& window) {
  const Value floor = LowestFinite(windows.dtype());
  const Value peaks = ReduceTaps(Reduction::kMax, Select(windows > floor, windows, floor), window);
  return Cast(peaks, windows.dtype());
}

Value TapNumbers(const Window& window) {
  const int64_t count = NumElements(window.taps);
  const Dims shape = JoinDims({window.taps, {1}}), pitches = RowMajorStrides(window.taps);
  Value number = Iota(shape, window.rank() - 1, IndexType(count));
  for (int axis = 0; axis < window.rank() - 1; ++axis) {
    number = number + Iota(shape, axis, IndexType(count)) * pitches[axis];
  }
  return number;
}

Value FirstTap(const Value& chosen, const Window& window) {
  const Value numbers = Select(chosen, TapNumbers(window), NumElements(window.taps));
  const Value first = ReduceTaps(Reduction::kMin, numbers, window);
  // It waits in memory from the forward pass to the backward one.
  return NumElements(window.taps) <= UINT8_MAX ? Materialize(Cast(first, DType::kUint8)) : first;
}

Value AtTaps(const Value& x, const Value& taps, const Window& window) {
  const Value numbers = TapNumbers(window);
  return Select(Cast(WithTapAxes(taps), numbers.dtype()) == numbers, x, 0);
}

}  // namespace tf_opencl::ops
