#include "cc/ops/linalg/matrices.h"

#include <algorithm>

namespace tf_opencl::ops {

void RequireSquare(const Value& x, const char* name) {
  RequireMinRank(x, 2, name);
  Require(x.dim(-1) == x.dim(-2), name, " must hold square matrices, but has shape ", x.shape());
}

Dims BatchShape(const Value& x) { return SubDims(x.shape(), 0, -2); }

Value Flip(const Value& x) { return SwapAxes(x, -1, -2); }

Value Diagonal(const Value& x) {
  const Dims strides = RowMajorStrides(x.shape());
  return Strided(x, JoinDims({BatchShape(x), {std::min(x.dim(-1), x.dim(-2))}}),
                 JoinDims({SubDims(strides, 0, -2), {x.dim(-1) + 1}}));
}

Value DiagonalOffset(const Dims& shape) {
  const Dims matrix = SubDims(shape, -2);
  const DType index = IndexType(std::max(matrix[0], matrix[1]));
  return Iota(matrix, 1, index) - Iota(matrix, 0, index);
}

Value Eye(const Dims& batch, int64_t columns, int64_t rows, DType dtype) {
  const Dims shape = JoinDims({batch, {columns, rows}});
  return BroadcastTo(Cast(DiagonalOffset(shape) == 0, dtype), shape);
}

}  // namespace tf_opencl::ops
