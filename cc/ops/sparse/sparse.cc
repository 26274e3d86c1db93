// Sparse tensors, which are triples: coordinates [count, rank], values [count] and a shape.

#include <algorithm>

#include "cc/ir/scan.h"
#include "cc/ir/scatter.h"
#include "cc/ir/sort.h"
#include "cc/ops/array/indexing.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

struct Sparse {
  Value indices;
  Value values;
  Dims shape;

  int rank() const { return shape.size(); }

  Sparse Entries(const Value& positions) const {
    return {Take(indices, positions, 0), Take(values, positions, 0), shape};
  }
};

// The three parts are inputs `stride` apart.
void RequireSparse(const OpCall& call, int first, int stride = 1) {
  Value indices = call.Input(first);
  RequireRank(indices, 2, "indices");
  RequireShape(call.Input(first + stride), {indices.dim(0)}, "values");
  RequireShape(call.Input(first + 2 * stride), {indices.dim(1)}, "the dense shape");
}

Sparse ReadSparse(OpCall& call, int first, int stride = 1) {
  RequireSparse(call, first, stride);
  const Dims shape = call.Ints(first + 2 * stride);
  for (int64_t size : shape) Require(size >= 0, "the dense shape ", shape, " has a negative size");
  return {call.Input(first), call.Input(first + stride), shape};
}

// Sorts by one axis at a time, since the number of elements of a sparse tensor may exceed int64.
Value RowMajorOrder(const Value& indices) {
  Value order = Positions(indices.dim(0));
  for (int64_t axis = indices.dim(1) - 1; axis >= 0; --axis) {
    order = Take(order, ArgSort(Take(Pick(indices, 1, axis), order, 0)), 0);
  }
  return order;
}

Value SparseToDense(OpCall& call) {
  Value indices = call.Input(0), values = call.Input(2), fill = call.Input(3);
  const Dims shape = ReadShape(call, 1, "output_shape");
  if (indices.rank() < 2) indices = ExpandDims(Flatten(indices), 1);
  const int64_t count = indices.dim(0);
  RequireShape(indices, {count, static_cast<int64_t>(shape.size())}, "sparse_indices");
  if (values.rank() > 0) RequireShape(values, {count}, "sparse_values");
  RequireRank(fill, 0, "default_value");
  Value flat = FlatIndices(indices, shape);
  call.Check(flat >= 0, "an element of sparse_indices is out of bounds");
  if (call.BoolAttr("validate_indices")) {
    call.Check(flat > PadAxis(flat, 0, 1, -1, -1), "sparse_indices are out of order or repeated");
  }
  Value dense =
      ScatterOnto(Combiner::kUpdate, fill, NumElements(shape), flat, BroadcastTo(values, {count}));
  return Reshape(dense, shape);
}

Value SparseTensorDenseMatMul(OpCall& call) {
  const Sparse a = ReadSparse(call, 0);
  Value values = a.values, b = call.Input(3);
  Require(a.rank() == 2, "a must be a matrix, but has shape ", a.shape);
  RequireRank(b, 2, "b");
  auto conjugate = [](const Value& x) { return IsComplex(x.dtype()) ? Conj(x) : x; };
  const int row_axis = call.BoolAttr("adjoint_a") ? 1 : 0;
  if (row_axis == 1) values = conjugate(values);
  if (call.BoolAttr("adjoint_b")) b = conjugate(SwapAxes(b, 0, 1));
  Require(a.shape[1 - row_axis] == b.dim(0), "can't multiply a sparse matrix of shape ", a.shape,
          " by one of shape ", call.Input(3).shape());
  Value rows = Pick(a.indices, 1, row_axis), columns = Pick(a.indices, 1, 1 - row_axis);
  call.Check(InRange(rows, a.shape[row_axis]) & InRange(columns, b.dim(0)),
             "an element of a_indices is out of bounds");
  return SegmentSum(ExpandDims(values, 1) * Take(b, columns, 0), rows, a.shape[row_axis]);
}

Results SparseReshape(OpCall& call) {
  Value indices = call.Input(0);
  const Dims from = ReadShape(call, 1, "input_shape");
  RequireRank(indices, 2, "input_indices");
  RequireShape(call.Input(1), {indices.dim(1)}, "input_shape");
  // A lazy tensor costs nothing, and reshaping it checks the sizes and resolves a -1.
  const Dims to = Reshape(Zeros(from, DType::kBool), ReadVector(call, 2, "new_shape")).shape();
  if (to == from) return {indices, IntConstant(to)};
  Require(indices.dim(0) == 0 || NumElements(from) > 0, "an empty sparse tensor has entries");
  return {Coordinates(Sum(indices * IntConstant(RowMajorStrides(from)), {1}), to), IntConstant(to)};
}

Results SparseReorder(OpCall& call) {
  RequireSparse(call, 0);
  Value order = RowMajorOrder(call.Input(0));
  return {Take(call.Input(0), order, 0), Take(call.Input(1), order, 0)};
}

Results SparseConcat(OpCall& call) {
  const int count = call.num_inputs() / 3;
  Dims shape = ReadSparse(call, 0, count).shape;
  const int axis = NormalizeAxis(call.IntAttr("concat_dim"), shape.size());
  shape[axis] = 0;
  Values indices, values;
  for (int i = 0; i < count; ++i) {
    const Sparse piece = ReadSparse(call, i, count);
    Require(piece.shape.size() == shape.size() && WithDim(piece.shape, axis, shape[axis]) == shape,
            "input ", i, " of shape ", piece.shape, " doesn't match the others");
    Require(piece.shape[axis] <= INT64_MAX - shape[axis], "the joined axis is too long");
    indices.push_back(piece.indices +
                      IntConstant(WithDim(Dims(shape.size(), 0), axis, shape[axis])));
    values.push_back(piece.values);
    shape[axis] += piece.shape[axis];
  }
  Sparse joined = {Concat(indices, 0), Concat(values, 0), shape};
  joined = joined.Entries(RowMajorOrder(joined.indices));
  return {joined.indices, joined.values, IntConstant(shape)};
}

// Whether each row of `indices` is in the box from the origin to just before `sizes`.
Value InBox(const Value& indices, const Value& sizes) {
  return All((indices >= 0) & (indices < sizes), {1});
}

// The parts of `x` that start at each of `starts` and have each of `shapes`.
std::vector<Sparse> CutBoxes(OpCall& call, const Sparse& x, const std::vector<Dims>& starts,
                             const std::vector<Dims>& shapes) {
  std::vector<Sparse> boxes;
  Values masks, counts;
  for (size_t i = 0; i < starts.size(); ++i) {
    boxes.push_back({x.indices - IntConstant(starts[i]), x.values, shapes[i]});
    masks.push_back(InBox(boxes[i].indices, IntConstant(shapes[i])));
    counts.push_back(CountTrue(masks[i]));
  }
  const Dims sizes = call.Read(Stack(counts, 0));
  for (size_t i = 0; i < boxes.size(); ++i) {
    boxes[i] = boxes[i].Entries(TruePositions(masks[i], sizes[i]));
  }
  return boxes;
}

Results SparseSlice(OpCall& call) {
  const Sparse x = ReadSparse(call, 0);
  RequireShape(call.Input(3), {x.rank()}, "start");
  RequireShape(call.Input(4), {x.rank()}, "size");
  const Dims start = call.Ints(3);
  Dims shape = call.Ints(4);
  for (int axis = 0; axis < x.rank(); ++axis) {
    Require(start[axis] >= 0 && shape[axis] >= 0, "start and size must not be negative");
    shape[axis] = std::clamp<int64_t>(x.shape[axis] - start[axis], 0, shape[axis]);
  }
  const Sparse box = CutBoxes(call, x, {start}, {shape})[0];
  return {box.indices, box.values, IntConstant(shape)};
}

// The slice's size is not given, but the box around its entries holds the same ones.
Value SparseSliceGrad(OpCall& call) {
  Value dy = call.Input(0), indices = call.Input(1), start = call.Input(2), kept = call.Input(3);
  RequireRank(dy, 1, "backprop_val_grad");
  RequireRank(indices, 2, "input_indices");
  RequireShape(start, {indices.dim(1)}, "input_start");
  RequireShape(kept, {dy.size(), indices.dim(1)}, "output_indices");
  Value was_kept = InBox(indices - start, Max(kept, {0}) + 1);
  Value places = CumSum(Cast(was_kept, IndexType(was_kept.size())), 0) - 1;
  return Take(dy, Select(was_kept, places, -1), 0);
}

Values SparseSplit(OpCall& call) {
  const Sparse x = ReadSparse(call, 1);
  const int axis = NormalizeAxis(ReadScalar(call, 0, "split_dim"), x.rank());
  const int ways = call.num_outputs() / 3;
  const int64_t length = x.shape[axis];
  Require(ways <= length, "can't split an axis of size ", length, " in ", ways, " ways");
  std::vector<Dims> starts, shapes;
  for (int64_t i = 0, begin = 0; i < ways; ++i) {
    starts.push_back(WithDim(Dims(x.rank(), 0), axis, begin));
    shapes.push_back(WithDim(x.shape, axis, length / ways + (i < length % ways)));
    begin += shapes[i][axis];
  }
  const std::vector<Sparse> boxes = CutBoxes(call, x, starts, shapes);
  Values results(3 * ways);
  for (int i = 0; i < ways; ++i) {
    results[i] = boxes[i].indices;
    results[ways + i] = boxes[i].values;
    results[2 * ways + i] = IntConstant(shapes[i]);
  }
  return results;
}

Values FillEmptyRows(OpCall& call, const Value& indices, int64_t rows) {
  Value values = call.Input(1), fill = call.Input(3);
  RequireRank(fill, 0, "default_value");
  Require(rows >= 0, "the number of rows must not be negative, but is ", rows);
  Value row_ids = Pick(indices, 1, 0);
  Value is_empty = Occurrences(row_ids, rows) == 0;
  const int64_t added = ReadSize(call, CountTrue(is_empty), InRange(row_ids, rows),
                                 StrCat("a row index is not in [0, ", rows, ")"));
  Value empty_rows = ExpandDims(Cast(TruePositions(is_empty, added), DType::kInt64), 1);
  Value all_indices = Concat({indices, PadAxis(empty_rows, 1, 0, indices.dim(1) - 1)}, 0);
  Value order = ArgSort(Pick(all_indices, 1, 0));
  return {Take(all_indices, order, 0), Take(PadAxis(values, 0, 0, added, fill), order, 0), is_empty,
          SliceAxis(ArgSort(order), 0, 0, values.size())};
}

Values SparseFillEmptyRows(OpCall& call) {
  RequireSparse(call, 0);
  Require(call.Input(2).size() > 0, "Dense shape cannot be empty.");
  return FillEmptyRows(call, call.Input(0), call.Ints(2)[0]);
}

Values RaggedFillEmptyRows(OpCall& call) {
  Value row_ids = call.Input(0);
  RequireRank(row_ids, 1, "value_rowids");
  RequireShape(call.Input(1), row_ids.shape(), "values");
  Values results = FillEmptyRows(call, ExpandDims(row_ids, 1), ReadScalar(call, 2, "nrows"));
  results[0] = Flatten(results[0]);
  return results;
}

Results FillEmptyRowsGrad(OpCall& call) {
  Value places = call.Input(0), dy = call.Input(1);
  RequireRank(places, 1, "reverse_index_map");
  RequireRank(dy, 1, "grad_values");
  CheckInRange(call, places, dy.size(), "reverse_index_map");
  return {Take(dy, places, 0), Sum(Select(Occurrences(places, dy.size()) == 0, dy, 0), {0})};
}

TF_OPENCL_REGISTER_OPS {
  Register("SparseToDense", SparseToDense).Host({"output_shape"});
  Register("SparseTensorDenseMatMul", SparseTensorDenseMatMul)
      .T(kFloats | kComplexes | DType::kInt32)
      .Host({"a_shape"});
  Register("SparseReshape", SparseReshape).Host({"input_shape", "new_shape"});
  Register("SparseReorder", SparseReorder);
  Register("SparseConcat", SparseConcat).Host({"shapes"});
  Register("SparseSlice", SparseSlice).Host({"shape", "start", "size"}).ReadsDevice();
  Register("SparseSliceGrad", SparseSliceGrad);
  Register("SparseSplit", SparseSplit).Host({"split_dim", "shape"}).ReadsDevice();
  Register("SparseFillEmptyRows", SparseFillEmptyRows).Host({"dense_shape"}).ReadsDevice();
  Register("RaggedFillEmptyRows", RaggedFillEmptyRows).Host({"nrows"}).ReadsDevice();
  Register("SparseFillEmptyRowsGrad", FillEmptyRowsGrad).T(kNumbers);
  Register("RaggedFillEmptyRowsGrad", FillEmptyRowsGrad).T(kNumbers);
}

}  // namespace
}  // namespace tf_opencl::ops
