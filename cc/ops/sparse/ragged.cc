// Ragged tensors, given as their values and what partitions those into rows.

#include <algorithm>

#include "cc/ir/scan.h"
#include "cc/ir/sort.h"
#include "cc/ops/array/indexing.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

Value Wide(const Value& x) { return Cast(x, DType::kInt64); }
Value Numbers(int64_t count) { return Iota({count}, 0, DType::kInt64); }
Value Starts(const Value& splits) { return SliceAxis(splits, 0, 0, splits.size() - 1); }
Value Ends(const Value& splits) { return SliceAxis(splits, 0, 1, splits.size() - 1); }
Value Lengths(const Value& splits) { return Ends(splits) - Starts(splits); }
Value SplitsOf(const Value& lengths) { return CumSum(PadAxis(lengths, 0, 1, 0), 0); }

Value SplitsInput(OpCall& call, int index) {
  const Value splits = call.Input(index);
  RequireRank(splits, 1, "row splits");
  Require(splits.size() > 0, "row splits must not be empty");
  return Wide(splits);
}

// Whether the rows begin at 0, follow each other, and hold at most `count` items.
Value AreSound(const Value& splits, int64_t count) {
  return (Pick(splits, 0, 0) == 0) & All(Lengths(splits) >= 0, {0}) &
         (Pick(splits, 0, splits.size() - 1) <= count);
}

// For each of `count` items, its row and its place in that.
struct Places {
  Places(const Value& splits, int64_t count)
      : row(Wide(SearchSorted(Ends(splits), Numbers(count), Side::kRight))),
        column(Numbers(count) - Take(splits, row, 0)) {}
  Value row, column;
};

Values RaggedRange(OpCall& call) {
  Dims shape = {1};
  bool has_vector = false;
  for (const Value& x : call.Inputs(0, 3)) {
    Require(x.rank() <= 1, "starts, limits and deltas must be scalars or vectors");
    if (x.rank() == 0) continue;
    Require(!has_vector || x.shape() == shape, "starts, limits, and deltas must have one shape");
    shape = x.shape();
    has_vector = true;
  }
  const auto input = [&](int index) { return BroadcastTo(call.Input(index), shape); };
  const Value start = input(0), limit = input(1), delta = input(2);
  Value steps;
  if (IsInteger(start.dtype())) {
    const Value distance = Wide(limit) - Wide(start);
    steps = Select(Select(delta > 0, limit > start, limit < start),
                   -FloorDiv(-distance, Wide(delta)), 0);
  } else {
    steps = Maximum(Ceil((limit - start) / delta), 0);
  }
  const double most = call.OutputType(0) == DType::kInt32 ? INT32_MAX : 0x1p46;
  const Value splits = SplitsOf(Wide(steps));
  const int64_t count =
      ReadSize(call, Pick(splits, 0, shape[0]), (delta != 0) & (steps >= 0) & (steps <= most),
               "Requires delta != 0, and ranges whose lengths fit the type of the splits");
  Require(count >= 0 && count <= most, "the ranges have too many elements");
  const Places places(splits, count);
  const Value offset = Cast(places.column, ComputeType(start.dtype())) * Take(delta, places.row, 0);
  return {splits, Take(start, places.row, 0) + offset};
}

Values RaggedGather(OpCall& call) {
  const int depth = call.IntAttr("PARAMS_RAGGED_RANK");
  const Value values = call.Input(depth), indices = call.Input(depth + 1);
  RequireMinRank(values, 1, "params_dense_values");
  Require(call.num_outputs() == std::max(indices.rank() - 1, 0) + depth + 1,
          "OUTPUT_RAGGED_RANK doesn't fit indices of shape ", indices.shape());
  Values results;
  for (int axis = 1; axis < indices.rank(); ++axis)
    results.push_back(Numbers(NumElements(SubDims(indices.shape(), 0, axis)) + 1) *
                      indices.dim(axis));
  Value taken = Wide(Flatten(indices));
  for (int level = 0; level < depth; ++level) {
    const Value splits = SplitsInput(call, level);
    const int64_t below = level + 1 < depth ? call.Input(level + 1).size() - 1 : values.dim(0);
    const Value is_sound = All(InRange(taken, splits.size() - 1), {0}) &
                           All(InRange(splits, below + 1), {0}) & All(Lengths(splits) >= 0, {0});
    results.push_back(SplitsOf(Take(Lengths(splits), taken, 0)));
    const Places places(results.back(),
                        ReadSize(call, Pick(results.back(), 0, taken.size()), is_sound,
                                 "an index is out of range, or the row splits are not in order"));
    taken = Take(Take(splits, taken, 0), places.row, 0) + places.column;
  }
  results.push_back(Take(values, taken, 0));
  return results;
}

Values RaggedToSparse(OpCall& call) {
  const int depth = call.num_inputs() - 1;
  const Value values = call.Input(depth);
  RequireMinRank(values, 1, "rt_dense_values");
  const Dims inner = SubDims(values.shape(), 1), grid = {values.dim(0), NumElements(inner)};
  Values coordinates, sizes;
  Value item = Numbers(values.dim(0)), is_sound = Literal(1, DType::kBool);
  int64_t count = values.dim(0);
  for (int level = depth - 1; level >= 0; --level) {
    const Value splits = SplitsInput(call, level);
    const Places places(splits, count);
    is_sound = is_sound & AreSound(splits, count) & (Pick(splits, 0, splits.size() - 1) == count);
    coordinates.insert(coordinates.begin(), Take(places.column, item, 0));
    sizes.insert(sizes.begin(), Maximum(Max(Lengths(splits), {0}, kKeepDims), 0));
    item = Take(places.row, item, 0);
    count = splits.size() - 1;
  }
  call.Check(is_sound, "the row splits don't fit together");
  coordinates.insert(coordinates.begin(), item);
  sizes.insert(sizes.begin(), IntConstant({count}));
  sizes.push_back(IntConstant(inner));
  const auto spread = [&](const Value& x) { return BroadcastTo(x, JoinDims({grid, {x.dim(-1)}})); };
  const Value indices = Concat(
      {spread(ExpandDims(Stack(coordinates, 1), 1)), spread(Coordinates(Numbers(grid[1]), inner))},
      2);
  return {Reshape(indices, {values.size(), indices.dim(2)}), Flatten(values), Concat(sizes, 0)};
}

// The row splits of each ragged axis, however the op was given them.
Values Partitions(OpCall& call) {
  const std::vector<std::string> kinds = call.StringsAttr("row_partition_types");
  Require(static_cast<int>(kinds.size()) == call.num_inputs() - 3,
          "there must be one row partition type for each tensor");
  Values levels;
  const bool has_size = kinds[0] == "FIRST_DIM_SIZE";
  Require(kinds.size() > has_size, "there is no row partition");
  for (size_t i = has_size; i < kinds.size(); ++i) {
    if (kinds[i] == "ROW_SPLITS") {
      levels.push_back(SplitsInput(call, 3 + i));
      continue;
    }
    Require(kinds[i] == "VALUE_ROWIDS" && i > 0, "can't handle the row partition ", kinds[i],
            " here");
    RequireRank(call.Input(3 + i), 1, "value_rowids");
    // An inner axis has a row for each item of the one before.
    const int64_t rows = levels.empty() ? call.Int(3)
                         : kinds[i - 1] == "VALUE_ROWIDS"
                             ? call.Input(2 + i).size()
                             : call.Read(Pick(levels.back(), 0, levels.back().size() - 1))[0];
    Require(0 <= rows && rows < INT64_MAX / 4, "there can't be ", rows, " rows");
    levels.push_back(Wide(SearchSorted(Wide(call.Input(3 + i)), Numbers(rows + 1), Side::kLeft)));
  }
  return levels;
}

Value RaggedToDense(OpCall& call) {
  const Value values = call.Input(1), padding = call.Input(2);
  RequireMinRank(values, 1, "values");
  const Values levels = Partitions(call);
  const int depth = levels.size();
  const Dims inner = SubDims(values.shape(), 1);
  Require(padding.rank() < values.rank(), "default_value of shape ", padding.shape(),
          " has too many axes for values of shape ", values.shape());
  Dims shape = call.Ints(0);
  if (call.Input(0).rank() == 0 && shape[0] == -1) shape.assign(depth + values.rank(), -1);
  Require(static_cast<int>(shape.size()) == depth + values.rank(), "the shape ", shape,
          " doesn't fit ", depth, " ragged axes and values of shape ", values.shape());
  for (size_t i = 0; i < inner.size(); ++i) {
    int64_t& size = shape[depth + 1 + i];
    Require(size == -1 || size == inner[i], "the shape ", shape, " doesn't fit values of shape ",
            values.shape());
    size = inner[i];
  }
  if (shape[0] == -1) shape[0] = levels[0].size() - 1;
  for (int level = 0; level < depth; ++level) {
    const int64_t below = level + 1 < depth ? levels[level + 1].size() - 1 : values.dim(0);
    call.Check(AreSound(levels[level], below), "the row partitions don't fit together");
    if (shape[level + 1] == -1)
      shape[level + 1] = call.Read(Maximum(Max(Lengths(levels[level]), {0}), 0))[0];
  }
  NumElements(shape);  // Rejects negative sizes and overflow.

  Value item = Numbers(shape[0]);  // For each cell, or -1 where that is padding.
  for (int level = 0; level < depth; ++level) {
    const Value row = ExpandDims(item, -1), column = Numbers(shape[level + 1]);
    item = Select(column < Take(Lengths(levels[level]), row, 0),
                  Take(levels[level], row, 0) + column, -1);
  }
  const Value is_value = Reshape(item >= 0, JoinDims({item.shape(), Dims(inner.size(), 1)}));
  return Select(is_value, Take(values, item, 0), BroadcastTo(padding, inner));
}

TF_OPENCL_REGISTER_OPS {
  Register("RaggedRange", RaggedRange).ReadsDevice();
  Register("RaggedGather", RaggedGather).ReadsDevice();
  Register("RaggedTensorToSparse", RaggedToSparse);
  Register("RaggedTensorToTensor", RaggedToDense).Host({"shape"}).ReadsDevice();
}

}  // namespace
}  // namespace tf_opencl::ops
