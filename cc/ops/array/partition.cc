// Ops that select or group elements by their values, so that shapes depend on data.

#include "cc/ir/scan.h"
#include "cc/ir/scatter.h"
#include "cc/ir/sort.h"
#include "cc/ops/array/indexing.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

Value Where(OpCall& call) {
  Value x = call.Input(0);
  RequireMinRank(x, 1, "input");
  Value mask = Flatten(x.dtype() == DType::kBool ? x : x != 0);
  const int64_t count = call.Read(CountTrue(mask))[0];
  return Coordinates(
      TruePositions(mask, count, x.rank() == 1 ? DType::kInt64 : IndexType(x.size())), x.shape());
}

// Unique's work, up to the count.
struct Firsts {
  explicit Firsts(const Value& x) {
    RequireRank(x, 1, "x");
    const Value first = FirstOccurrences(x);
    is_first = first == Positions(x.size());
    so_far = CumSum(Cast(is_first, first.dtype()), 0);
    ids = Take(so_far, first, 0) - 1;
  }

  Value is_first, so_far, ids;
};

Values Unique(OpCall& call) {
  const Value x = call.Input(0);
  const Firsts firsts(x);
  const int64_t count = call.Read(CountTrue(firsts.is_first))[0];
  Values results = {Take(x, TruePositions(firsts.is_first, count), 0), firsts.ids};
  if (call.num_outputs() == 3) results.push_back(Occurrences(firsts.ids, count));
  return results;
}

// See cc/graph/unique_rows.h.
Values UniquePadded(OpCall& call) {
  const Value x = call.Input(0);
  const Firsts firsts(x);
  if (x.size() == 0) return {x, firsts.ids};
  const Value values = Take(x, TruePositions(firsts.is_first, x.size()), 0);
  const Value count = Pick(firsts.so_far, 0, x.size() - 1);
  return {Select(Positions(x.size()) < count, values, -1), firsts.ids};
}

// `data` with the axes that `indices` has merged into one.
Value RowsOf(const Value& data, const Value& indices) {
  Require(SubDims(data.shape(), 0, indices.rank()) == indices.shape(), "data of shape ",
          data.shape(), " doesn't start with its indices' shape ", indices.shape());
  return Reshape(data, JoinDims({{indices.size()}, SubDims(data.shape(), indices.rank())}));
}

// What tf_opencl/shims/speed/boolean_mask.py calls.
Value BooleanMask(OpCall& call) {
  const Value mask = call.Input(1), rows = RowsOf(call.Input(0), mask);
  return Take(rows, TruePositions(Flatten(mask), call.Read(CountTrue(mask))[0]), 0);
}

// What tf_opencl/shims/speed/repeat.py calls.
Value Repeat(OpCall& call) {
  const Value x = call.Input(0), counts = Cast(call.Input(1), DType::kInt64);
  const int axis = NormalizeAxis(call.IntAttr("axis"), x.rank());
  RequireShape(counts, {x.dim(axis)}, "repeats");
  const int64_t total =
      ReadSize(call, Sum(counts, {0}), InRange(counts, INT32_MAX), "a count is out of range");
  const Value ends = CumSum(Cast(counts, IndexType(total + 1)), 0);
  return Take(x, SearchSorted(ends, Iota({total}, 0, ends.dtype()), Side::kRight), axis);
}

Values DynamicPartition(OpCall& call) {
  Value partitions = call.Input(1);
  Value rows = RowsOf(call.Input(0), partitions);
  Value order = SortIndices(Flatten(partitions), call.num_outputs()).positions;
  Values pieces;
  int64_t begin = 0;
  for (int64_t size : call.Read(Occurrences(partitions, call.num_outputs()))) {
    pieces.push_back(Take(rows, SliceAxis(order, 0, begin, size), 0));
    begin += size;
  }
  Require(begin == partitions.size(), "an element of partitions is not in [0, ", call.num_outputs(),
          ")");
  return pieces;
}

// Short lists of indices are mostly part of the arithmetic on a shape, and stay on the host.
Value DynamicStitch(OpCall& call) {
  const int lists = call.num_inputs() / 2;
  Values index_lists, pieces;
  for (int i = 0; i < lists; ++i) {
    index_lists.push_back(Flatten(call.Input(i)));
    pieces.push_back(RowsOf(call.Input(lists + i), call.Input(i)));
  }
  Value indices = Concat(index_lists, 0), rows = Concat(pieces, 0);
  if (indices.size() == 0) return rows;
  const int64_t last = ReadSize(call, Max(indices, {0}), indices >= 0, "an index is negative");
  return ScatterOnto(Combiner::kUpdate, Literal(0, rows.dtype()), last + 1, indices, rows);
}

TF_OPENCL_REGISTER_OPS {
  Register("Where", Where).ReadsDevice();
  for (const char* name : {"Unique", "UniqueWithCounts"}) {
    Register(name, Unique).T(kAllTypes - kComplexes).ReadsDevice().KeepsResults();
  }
  Register("UniquePadded", UniquePadded).T(kIndices).KeepsResults().InClustersOnly();
  Register("OpenclBooleanMask", BooleanMask).ReadsDevice();
  Register("OpenclRepeat", Repeat).ReadsDevice();
  Register("DynamicPartition", DynamicPartition).ReadsDevice();
  Register("DynamicStitch", DynamicStitch).Host({"indices"});
  Register("ParallelDynamicStitch", DynamicStitch).Host({"indices"});
}

}  // namespace
}  // namespace tf_opencl::ops
