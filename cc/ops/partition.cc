// Ops that select or group elements by their values, so that shapes depend on data.

#include <algorithm>

#include "cc/ir/scan.h"
#include "cc/ir/sort.h"
#include "cc/ops/indexing.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

Value Where(OpCall& call) {
  Value x = call.Input(0);
  RequireMinRank(x, 1, "input");
  Value mask = Flatten(x.dtype() == DType::kBool ? x : x != 0);
  return Coordinates(TruePositions(mask, call.Read(CountTrue(mask))[0]), x.shape());
}

Values Unique(OpCall& call) {
  Value x = call.Input(0);
  RequireRank(x, 1, "x");
  const Sorted sorted = Sort(x);
  Value own = Positions(x.size());
  // The sort is stable, so the leftmost match is the first occurrence. NaN matches nothing.
  Value match = Take(sorted.positions, SearchSorted(sorted.keys, x, Side::kLeft), 0);
  Value first = Select(x == x, match, own);
  Value is_first = first == own;
  const int64_t count = call.Read(CountTrue(is_first))[0];
  Value ids = Take(CumSum(Cast(is_first, own.dtype()), 0), first, 0) - 1;
  Values results = {Take(x, TruePositions(is_first, count), 0), ids};
  if (call.num_outputs() == 3) results.push_back(Occurrences(ids, count));
  return results;
}

// `data` with the axes that `indices` has merged into one.
Value RowsOf(const Value& data, const Value& indices) {
  Require(SubDims(data.shape(), 0, indices.rank()) == indices.shape(), "data of shape ",
          data.shape(), " doesn't start with its indices' shape ", indices.shape());
  return Reshape(data, JoinDims({{indices.size()}, SubDims(data.shape(), indices.rank())}));
}

Values DynamicPartition(OpCall& call) {
  Value partitions = call.Input(1);
  Value rows = RowsOf(call.Input(0), partitions);
  Value order = ArgSort(Flatten(partitions));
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

// The indices are host int32, and mostly part of the arithmetic on a shape.
Value DynamicStitch(OpCall& call) {
  const int lists = call.num_inputs() / 2;
  Values pieces;
  Dims sources;
  int64_t source = 0;
  for (int i = 0; i < lists; ++i) {
    pieces.push_back(RowsOf(call.Input(lists + i), call.Input(i)));
    for (int64_t index : call.Ints(i)) {
      Require(index >= 0, "indices[", i, "] holds the negative index ", index);
      sources.resize(std::max<size_t>(sources.size(), index + 1), -1);
      sources[index] = source++;
    }
  }
  return Take(Concat(pieces, 0), IntConstant(sources, IndexType(source)), 0);
}

TF_OPENCL_REGISTER_OPS {
  Register("Where", Where).ReadsDevice();
  Register("Unique", Unique).T(kAllTypes - kComplexes).ReadsDevice();
  Register("UniqueWithCounts", Unique).T(kAllTypes - kComplexes).ReadsDevice();
  Register("DynamicPartition", DynamicPartition).ReadsDevice();
  Register("DynamicStitch", DynamicStitch).Host({"indices"});
  Register("ParallelDynamicStitch", DynamicStitch).Host({"indices"});
}

}  // namespace
}  // namespace tf_opencl::ops
