#include "cc/ir/shape.h"

#include <algorithm>

#include "cc/base/error.h"

namespace tf_opencl::ir {

int64_t NumElements(const Dims& shape) {
  int64_t count = 1;
  bool overflows = false;
  for (int64_t size : shape) {
    Require(size >= 0, "the shape ", shape, " has a negative size");
    overflows |= __builtin_mul_overflow(count, size, &count);
  }
  if (std::count(shape.begin(), shape.end(), 0)) return 0;
  // The margin lets a count of bytes fit as well.
  Require(!overflows && count < INT64_MAX / 32, "the shape ", shape, " has too many elements");
  return count;
}

Dims RowMajorStrides(const Dims& shape) {
  Dims strides(shape.size(), 1);
  if (NumElements(shape) == 0) return strides;
  for (size_t i = shape.size(); i-- > 1;) strides[i - 1] = strides[i] * shape[i];
  return strides;
}

Dims BroadcastShapes(const Dims& a, const Dims& b) {
  Dims shape = a.size() >= b.size() ? a : b;
  const Dims& shorter = a.size() >= b.size() ? b : a;
  for (size_t i = 0; i < shorter.size(); ++i) {
    int64_t& size = shape[shape.size() - shorter.size() + i];
    Require(size == shorter[i] || size == 1 || shorter[i] == 1, "Incompatible shapes: ", a, " vs. ",
            b);
    if (size == 1) size = shorter[i];
  }
  return shape;
}

int NormalizeAxis(int64_t axis, int rank) {
  Require(-rank <= axis && axis < rank, "axis ", axis, " is out of range for rank ", rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Dims AxisRange(int64_t begin, int64_t end) {
  Dims axes;
  for (int64_t axis = begin; axis < end; ++axis) axes.push_back(axis);
  return axes;
}

Dims SubDims(const Dims& dims, int begin, int end) {
  const int rank = static_cast<int>(dims.size());
  const auto place = [&](int i) { return std::clamp(i < 0 ? i + rank : i, 0, rank); };
  return Dims(dims.begin() + place(begin), dims.begin() + std::max(place(begin), place(end)));
}

Dims JoinDims(const std::vector<Dims>& parts) {
  Dims dims;
  for (const Dims& part : parts) dims.insert(dims.end(), part.begin(), part.end());
  return dims;
}

Dims WithDim(Dims dims, int axis, int64_t size) {
  dims[NormalizeAxis(axis, static_cast<int>(dims.size()))] = size;
  return dims;
}

}  // namespace tf_opencl::ir
