#include "cc/ops/linalg/factorizations.h"

#include <algorithm>

namespace tf_opencl::ops {
namespace {

// A wider panel saves launches, but one work-group factors it alone.
constexpr int64_t kPanelWidth = 32;

// Alternates between the file's `factor_panel` and `update_column`. Both update all of `state`,
// which starts with the matrix.
Values FactorByPanels(const std::string& file, Values state) {
  const int64_t batch = NumElements(BatchShape(state[0]));
  const int64_t m = state[0].dim(-1), n = state[0].dim(-2);
  for (int64_t first = 0; first < std::min(m, n); first += kPanelWidth) {
    const int64_t last = std::min({first + kPanelWidth, m, n});
    const auto run = [&](const char* entry, int64_t items) {
      Routine routine = ScalarRoutine(file, entry, state[0].dtype());
      routine.outputs.assign(state.begin(), state.end());
      routine.sizes = {m, n, first, last};
      routine.items = items;
      routine.cooperative = true;
      state = Run(routine);
    };
    run("factor_panel", batch);
    if (last < n) run("update_column", batch * (n - last));
  }
  return state;
}

Value MultiplyByQ(const Reflectors& q, const Value& x, bool is_triangular) {
  if (q.vectors.size() == 0) return x;
  Routine routine = ScalarRoutine("linalg/qr", "multiply_by_q", x.dtype());
  routine.inputs = {q.vectors, q.taus};
  routine.outputs = {x};
  routine.sizes = {x.dim(-1), q.vectors.dim(-2), x.dim(-2), q.shift, is_triangular};
  routine.items = NumElements(SubDims(x.shape(), 0, -1));
  routine.cooperative = true;
  return Run(routine)[0];
}

}  // namespace

Routine ScalarRoutine(const std::string& file, const std::string& entry, DType dtype) {
  const std::string real = StorageTypeName(RealType(dtype));
  Routine routine;
  routine.file = file;
  routine.entry = entry;
  routine.defines = {{"T", StorageTypeName(dtype)},
                     {"REAL", real},
                     {"REAL2", real + "2"},
                     {"IS_COMPLEX", IsComplex(dtype) ? "1" : "0"},
                     {"IS_DOUBLE", NeedsFp64(dtype) ? "1" : "0"}};
  return routine;
}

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

Value Reflectors::Times(const Value& x) const { return MultiplyByQ(*this, x, false); }

Value Reflectors::FirstColumns(int64_t count) const {
  return MultiplyByQ(*this, Eye(BatchShape(vectors), count, vectors.dim(-1), vectors.dtype()),
                     true);
}

QrFactors FactorQr(const Value& x) {
  const int64_t count = std::min(x.dim(-1), x.dim(-2));
  const Values state =
      FactorByPanels("linalg/qr", {x, Zeros(JoinDims({BatchShape(x), {count}}), x.dtype())});
  return {{SliceAxis(state[0], -2, 0, count), state[1]},
          Select(DiagonalOffset(x.shape()) <= 0, state[0], 0)};
}

Value FactorCholesky(const Value& x) { return FactorByPanels("linalg/cholesky", {x})[0]; }

LuFactors FactorLu(const Value& x) {
  const Values state = FactorByPanels(
      "linalg/lu",
      {x, Iota(SubDims(x.shape(), 0, -1), -1, DType::kInt64), Zeros(BatchShape(x), DType::kInt32)});
  return {state[0], state[1], state[2]};
}

Value SolveTriangular(const Value& a, Triangle triangle, const Value& rhs) {
  if (triangle == Triangle::kUpper) {
    const Value x = SolveTriangular(Reverse(a, {-2, -1}), Triangle::kLower, Reverse(rhs, {-1}));
    return Reverse(x, {-1});
  }
  const Dims own = BatchShape(a), batch = BroadcastShapes(own, BatchShape(rhs));
  const Value x = BroadcastTo(rhs, JoinDims({batch, SubDims(rhs.shape(), -2)}));
  if (x.size() == 0) return x;
  const Value matrix_of = Reshape(Iota({NumElements(own)}, 0, DType::kInt64), own);
  Routine routine = ScalarRoutine("linalg/substitute", "substitute", a.dtype());
  routine.inputs = {a, BroadcastTo(matrix_of, batch)};
  routine.outputs = {x};
  routine.sizes = {x.dim(-1), x.dim(-2)};
  routine.items = x.size() / x.dim(-1);
  routine.cooperative = true;
  return Run(routine)[0];
}

}  // namespace tf_opencl::ops
