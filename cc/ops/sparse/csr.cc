// Sparse matrices, or batches of them, in compressed rows. Each op lists the entries with their
// coordinates, works on that list, and compresses the rows again.

#include "cc/ir/scan.h"
#include "cc/ir/scatter.h"
#include "cc/ir/sort.h"
#include "cc/ops/array/indexing.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

Value Wide(const Value& x) { return Cast(x, DType::kInt64); }
Value Numbers(int64_t count) { return Iota({count}, 0, DType::kInt64); }

struct Matrix {
  explicit Matrix(Dims sizes) : shape(std::move(sizes)) {
    Require(shape.size() == 2 || shape.size() == 3,
            "a sparse matrix must have rank 2 or 3, but has shape ", shape);
    NumElements(shape);  // Rejects negative sizes and overflow.
    Require(batches() <= INT32_MAX / (std::min<int64_t>(rows(), INT32_MAX) + 1) &&
                columns() <= INT32_MAX,
            "the shape ", shape, " is too large for int32 indices");
  }

  int64_t batches() const { return shape.size() == 3 ? shape[0] : 1; }
  int64_t rows() const { return shape.end()[-2]; }
  int64_t columns() const { return shape.back(); }
  int64_t lines() const { return batches() * rows(); }
  Value Batch() const { return line / rows(); }
  Value Row() const { return line % rows(); }
  // The place in the dense tensor, by which the entries are ordered.
  Value Position() const { return line * columns() + column; }
  void SetPositions(const Value& position) {
    line = position / columns();
    column = position % columns();
  }

  Dims shape;
  // For each entry. A line is a row, numbered through all batches. Both are int64.
  Value line, column, values;
};

// Where each line's entries begin, and then where the last one's end.
Value LineStarts(const Matrix& m) {
  return Wide(SearchSorted(m.line, Numbers(m.lines() + 1), Side::kLeft));
}

// The matrix that is the argument `index`, if all before it are matrices too.
Matrix MatrixInput(OpCall& call, int index) {
  const int first = index * kMatrixParts;
  Matrix m(call.Ints(first));
  const Value batch_starts = SliceAxis(call.Input(first + 1), 0, 0, m.batches());
  const Value row_starts = Reshape(call.Input(first + 2), {m.batches(), m.rows() + 1});
  const Value ends = SliceAxis(row_starts, 1, 1, m.rows()) + ExpandDims(batch_starts, 1);
  m.values = call.Input(first + 4);
  m.column = Wide(call.Input(first + 3));
  m.line = Wide(SearchSorted(Flatten(ends), Iota(m.values.shape(), 0), Side::kRight));
  return m;
}

Values MatrixOutput(const Matrix& m) {
  Require(m.values.size() <= INT32_MAX, "a sparse matrix can't have ", m.values.size(), " entries");
  const Value starts = LineStarts(m);
  const Value batch_starts = Strided(starts, {m.batches() + 1}, {m.rows()});
  const Value row_starts = Strided(starts, {m.batches(), m.rows() + 1}, {m.rows(), 1}) -
                           Strided(starts, {m.batches(), 1}, {m.rows(), 0});
  return {IntConstant(m.shape), batch_starts, Flatten(row_starts), m.column, m.values};
}

// The same entries as the input `index` has, with other values.
Values WithValues(OpCall& call, int index, const Value& values) {
  Values parts = call.Inputs(index * kMatrixParts, kMatrixParts);
  parts.back() = values;
  return parts;
}

void RequireType(const OpCall& call, const Matrix& m) {
  const DType dtype = call.TypeAttr(call.HasAttr("T") ? "T" : "type");
  Require(m.values.dtype() == dtype, "the sparse matrix holds ", m.values.dtype(), ", not ", dtype);
}

Matrix TypedInput(OpCall& call, int index) {
  const Matrix m = MatrixInput(call, index);
  RequireType(call, m);
  return m;
}

Value Conjugated(const Value& x, bool conjugates) {
  return conjugates && IsComplex(x.dtype()) ? Conj(x) : x;
}

// Its entries are out of order.
Matrix Flipped(const Matrix& m, bool conjugates) {
  Matrix flipped(WithDim(WithDim(m.shape, -2, m.columns()), -1, m.rows()));
  flipped.line = m.Batch() * m.columns() + m.column;
  flipped.column = m.Row();
  flipped.values = Conjugated(m.values, conjugates);
  return flipped;
}

Matrix InOrder(Matrix m) {
  const Sorted sorted = Sort(m.Position());
  m.SetPositions(sorted.keys);
  m.values = Take(m.values, sorted.positions, 0);
  return m;
}

// In order, and with the entries at one position added up.
Matrix Summed(OpCall& call, Matrix m) {
  if (m.values.size() == 0) return m;
  const Sorted sorted = Sort(m.Position());
  const Value is_first = sorted.keys != PadAxis(sorted.keys, 0, 1, -1, -1);
  const int64_t count = call.Read(CountTrue(is_first))[0];
  m.SetPositions(Take(sorted.keys, TruePositions(is_first, count), 0));
  m.values = SegmentSum(Take(m.values, sorted.positions, 0), CumSum(Wide(is_first), 0) - 1, count);
  return m;
}

// Whether the operand `name` of a product is transposed, and whether it is conjugated.
std::pair<bool, bool> Orientation(const OpCall& call, const std::string& name) {
  const bool transposes = call.BoolAttr("transpose_" + name);
  const bool conjugates = call.BoolAttr("adjoint_" + name);
  Require(!transposes || !conjugates, "Only one of adjoint_", name, " and transpose_", name,
          " may be true.");
  return {transposes || conjugates, conjugates};
}

Dims ProductShape(const Dims& a, const Dims& b) {
  Require(a.size() == b.size() && a.back() == b.end()[-2], "can't multiply matrices of shapes ", a,
          " and ", b);
  return JoinDims({BroadcastShapes(SubDims(a, 0, -2), SubDims(b, 0, -2)), {a.end()[-2], b.back()}});
}

// A batch of one, repeated.
Matrix Broadcast(const Matrix& m, int64_t batches) {
  if (m.batches() == batches) return m;
  Matrix all(WithDim(m.shape, 0, batches));
  const Dims grid = {batches, m.values.size()};
  all.line = Flatten(Iota(grid, 0, DType::kInt64) * m.rows() + m.line);
  all.column = Flatten(BroadcastTo(m.column, grid));
  all.values = Flatten(BroadcastTo(m.values, grid));
  return all;
}

Values FromIndices(OpCall& call, Matrix m, const Value& indices, const Value& values) {
  RequireRank(values, 1, "values");
  RequireShape(indices, {values.size(), static_cast<int64_t>(m.shape.size())}, "indices");
  const Value position = FlatIndices(indices, m.shape);
  // The CPU's kernels trust a matrix, so no index out of range may get into one.
  Require(call.Read(CountTrue(position < 0))[0] == 0, "an element of indices lies outside ",
          m.shape);
  m.SetPositions(position);
  m.values = values;
  // The entries of a row may come in any order, and keep it.
  const Sorted by_line = Sort(m.line);
  m.line = by_line.keys;
  m.column = Take(m.column, by_line.positions, 0);
  m.values = Take(m.values, by_line.positions, 0);
  return MatrixOutput(m);
}

Values FromSparseTensor(OpCall& call) {
  return FromIndices(call, Matrix(ReadVector(call, 2, "dense_shape")), call.Input(0),
                     call.Input(1));
}

Values FromDense(OpCall& call) {
  const Value dense = call.Input(0), indices = call.Input(1);
  const Matrix m(dense.shape());
  RequireRank(indices, 2, "indices");
  RequireShape(indices, {indices.dim(0), dense.rank()}, "indices");
  return FromIndices(call, m, indices, Take(Flatten(dense), FlatIndices(indices, m.shape), 0));
}

Values ZerosOp(OpCall& call) {
  const Matrix m(ReadVector(call, 0, "dense_shape"));
  return {IntConstant(m.shape), Zeros({m.batches() + 1}, DType::kInt32),
          Zeros({m.batches() * (m.rows() + 1)}, DType::kInt32), Zeros({0}, DType::kInt32),
          Zeros({0}, call.TypeAttr("type"))};
}

Value ToDense(OpCall& call) {
  const Matrix m = TypedInput(call, 0);
  const Value zero = Literal(0, m.values.dtype());
  return Reshape(ScatterOnto(Combiner::kUpdate, zero, NumElements(m.shape), m.Position(), m.values),
                 m.shape);
}

Values ToSparseTensor(OpCall& call) {
  const Matrix m = TypedInput(call, 0);
  return {Coordinates(m.Position(), m.shape), m.values, IntConstant(m.shape)};
}

Values Components(OpCall& call) {
  const Matrix m = TypedInput(call, 0);
  const int64_t batch = ReadScalar(call, kMatrixParts, "index");
  Require(0 <= batch && batch < m.batches(), "index (", batch, ") not in [0, ", m.batches(), ")");
  const Dims range = call.Read(SliceAxis(call.Input(1), 0, batch, 2));
  const auto entries = [&](int part) {
    return SliceAxis(call.Input(part), 0, range[0], range[1] - range[0]);
  };
  return {SliceAxis(call.Input(2), 0, batch * (m.rows() + 1), m.rows() + 1), entries(3),
          entries(4)};
}

Value CountEntries(OpCall& call) {
  const Matrix m(call.Ints(0));
  const Value starts = call.Input(1);
  const Value counts = SliceAxis(starts, 0, 1, m.batches()) - SliceAxis(starts, 0, 0, m.batches());
  return Reshape(counts, SubDims(m.shape, 0, -2));
}

Values TransposeOp(OpCall& call) {
  return MatrixOutput(InOrder(Flipped(TypedInput(call, 0), call.BoolAttr("conjugate"))));
}

Values Scale(OpCall& call) {
  const Matrix m = TypedInput(call, 0);
  const Value factor = call.Input(kMatrixParts);
  if (factor.rank() == 0) return WithValues(call, 0, m.values * factor);
  if (m.shape.size() != 3 || factor.shape() != Dims{m.batches(), 1, 1})
    Fail(Code::kUnimplemented, "b must be a scalar, or of shape [batch, 1, 1] for a batch");
  return WithValues(call, 0, m.values * Take(Flatten(factor), m.Batch(), 0));
}

Values Add(OpCall& call) {
  Matrix a = TypedInput(call, 0);
  const Matrix b = TypedInput(call, 1);
  const Value alpha = call.Input(2 * kMatrixParts), beta = call.Input(2 * kMatrixParts + 1);
  RequireRank(alpha, 0, "alpha");
  RequireRank(beta, 0, "beta");
  Require(a.shape == b.shape, "can't add matrices of shapes ", a.shape, " and ", b.shape);
  a.line = Concat({a.line, b.line}, 0);
  a.column = Concat({a.column, b.column}, 0);
  a.values = Concat({alpha * a.values, beta * b.values}, 0);
  return MatrixOutput(Summed(call, a));
}

Matrix LeftOperand(OpCall& call) {
  const auto [transposes, conjugates] = Orientation(call, "a");
  return transposes ? Flipped(TypedInput(call, 0), conjugates) : TypedInput(call, 0);
}

// For each entry of `a`, the line of the right operand that it multiplies.
Value Partners(const Matrix& a, const Dims& b) {
  return b.size() == 3 && b[0] > 1 ? a.Batch() * a.columns() + a.column : a.column;
}

Value TimesDense(OpCall& call) {
  Value b = call.Input(kMatrixParts);
  RequireMinRank(b, 2, "b");
  const auto [transposes, conjugates] = Orientation(call, "b");
  if (transposes) b = Conjugated(SwapAxes(b, -1, -2), conjugates);
  const Matrix left = LeftOperand(call);
  const Dims shape = ProductShape(left.shape, b.shape());
  const Matrix a = Broadcast(left, NumElements(SubDims(shape, 0, -2)));
  const Value lines = Reshape(b, {NumElements(SubDims(b.shape(), 0, -1)), b.dim(-1)});
  const Value terms = ExpandDims(a.values, 1) * Take(lines, Partners(a, b.shape()), 0);
  const Value product = Conjugated(Reshape(SegmentSum(terms, a.line, a.lines()), shape),
                                   call.BoolAttr("conjugate_output"));
  return call.BoolAttr("transpose_output") ? SwapAxes(product, -1, -2) : product;
}

// Lists every product of an entry of `a` with one of its partner line, and adds them up.
Values TimesSparse(OpCall& call) {
  const auto [transposes, conjugates] = Orientation(call, "b");
  const Matrix left = LeftOperand(call), right = TypedInput(call, 1);
  const Matrix b = transposes ? InOrder(Flipped(right, conjugates)) : right;
  Matrix product(ProductShape(left.shape, b.shape));
  const Matrix a = Broadcast(left, product.batches());
  const Value starts = LineStarts(b), partners = Partners(a, b.shape);
  const Value first = Take(starts, partners, 0), counts = Take(starts, partners + 1, 0) - first;
  const Value term = Numbers(call.Read(Sum(counts, {0}))[0]), ends = CumSum(counts, 0);
  const Value in_a = SearchSorted(ends, term, Side::kRight);
  const Value in_b = term + Take(first + counts - ends, in_a, 0);
  product.line = Take(a.line, in_a, 0);
  product.column = Take(b.column, in_b, 0);
  product.values = Take(a.values, in_a, 0) * Take(b.values, in_b, 0);
  return MatrixOutput(Summed(call, product));
}

// For each entry, the sum of `x` over its row.
Value RowSums(const Matrix& m, const Value& x) {
  return Take(SegmentSum(x, m.line, m.lines()), m.line, 0);
}

Values Softmax(OpCall& call) {
  const Matrix m = TypedInput(call, 0);
  const Value peaks =
      ScatterOnto(Combiner::kMax, Lowest(m.values.dtype()), m.lines(), m.line, m.values);
  const Value powers = Exp(m.values - Take(peaks, m.line, 0));
  return WithValues(call, 0, powers / RowSums(m, powers));
}

// The gradient may have other entries than the softmax.
Values SoftmaxGrad(OpCall& call) {
  const Matrix m = TypedInput(call, 0), grad = InOrder(TypedInput(call, 1));
  Require(m.shape == grad.shape, "the softmax has shape ", m.shape, ", but its gradient ",
          grad.shape);
  const Value at = SearchSorted(grad.Position(), m.Position(), Side::kLeft);
  const Value met =
      Select(Take(grad.Position(), at, 0) == m.Position(), Take(grad.values, at, 0), 0);
  return WithValues(call, 0, (met - RowSums(m, met * m.values)) * m.values);
}

TF_OPENCL_REGISTER_OPS {
  const auto add = [](const char* name, const char* attribute, OpFunction function) -> OpSpec& {
    return Register(name, std::move(function))
        .Types(attribute, kFullFloats | kComplexes)
        .OnMatrices();
  };
  add("SparseTensorToCSRSparseMatrix", "T", FromSparseTensor).Host({"dense_shape"});
  add("DenseToCSRSparseMatrix", "T", FromDense);
  add("SparseMatrixZeros", "type", ZerosOp).Host({"dense_shape"});
  add("CSRSparseMatrixToDense", "type", ToDense);
  add("CSRSparseMatrixToSparseTensor", "type", ToSparseTensor);
  add("CSRSparseMatrixComponents", "type", Components).Host({"index"});
  add("SparseMatrixTranspose", "type", TransposeOp);
  add("SparseMatrixMul", "T", Scale);
  add("SparseMatrixAdd", "T", Add);
  add("SparseMatrixMatMul", "T", TimesDense);
  add("SparseMatrixSparseMatMul", "type", TimesSparse);
  add("SparseMatrixSoftmax", "type", Softmax);
  add("SparseMatrixSoftmaxGrad", "type", SoftmaxGrad);
  Register("SparseMatrixNNZ", CountEntries).OnMatrices();
}

}  // namespace
}  // namespace tf_opencl::ops
