#include "cc/ir/sort.h"

#include <algorithm>

#include "cc/base/arithmetic.h"
#include "cc/base/error.h"
#include "cc/ir/ir.h"

namespace tf_opencl::ir {
namespace {

// Wide passes save launches and narrow ones save comparisons, which matters only with many keys.
struct Fanout {
  int64_t tile;
  int64_t ways;
};

Fanout ChooseFanout(int64_t keys) { return keys <= 65536 ? Fanout{256, 16} : Fanout{64, 4}; }

// int32 or int64 keys in the same order as `x`, so that two programs sort every type.
Value OrderedIntegers(const Value& x) {
  const DType dtype = SizeOf(x.dtype()) == 8 ? DType::kInt64 : DType::kInt32;
  if (IsFloat(x.dtype())) {
    Value bits = Bitcast(Widen(x), dtype);
    Value magnitude = bits & Highest(dtype);
    return Select(IsNan(x), Highest(dtype), Select(bits < 0, -magnitude, magnitude));
  }
  if (x.dtype() == UnsignedType(SizeOf(dtype))) return Bitcast(x, dtype) ^ Lowest(dtype);
  return Cast(x, dtype);
}

Routine SortRoutine(const char* entry, DType key, DType position) {
  Routine routine;
  routine.file = "sort";
  routine.entry = entry;
  routine.defines = {{"KEY", StorageTypeName(key)}, {"POSITION", StorageTypeName(position)}};
  return routine;
}

// The length of a row once each stretch of `span` keys is cut to `keep`.
int64_t KeptLength(int64_t length, int64_t span, int64_t keep) {
  return length / span * keep + std::min(length % span, keep);
}

Sorted SortIntegers(const Value& keys, int64_t limit) {
  const DType position = IndexType(keys.dim(-1));
  Values state = {keys};
  // Each pass joins `span` keys into a run, and appends that run's size to the kernel's sizes.
  auto pass = [&](const char* entry, int64_t span, const Dims& sizes) {
    const int64_t length = state[0].dim(-1);
    const int64_t keep = std::min(span, limit);
    const Dims shape = WithDim(keys.shape(), -1, KeptLength(length, span, keep));
    Routine routine = SortRoutine(entry, keys.dtype(), position);
    routine.inputs = state;
    routine.outputs = {{keys.dtype(), shape}, {position, shape}};
    routine.sizes = JoinDims({{length}, sizes, {keep, shape.back()}});
    routine.items = state[0].size();
    state = Run(routine);
    return keep;
  };

  const int64_t tile = ChooseFanout(keys.size()).tile;
  int64_t run = pass("sort_tiles", tile, {tile});
  while (run < state[0].dim(-1)) {
    const int64_t ways = ChooseFanout(state[0].size()).ways;
    run = pass("merge_runs", run * ways, {run, ways});
  }
  return {state[0], state[1]};
}

}  // namespace

Sorted Sort(const Value& keys, Order order, int64_t limit) {
  Require(!IsComplex(keys.dtype()), "complex numbers can't be sorted");
  const Dims shape = WithDim(keys.shape(), -1, std::min(keys.dim(-1), limit));
  if (NumElements(shape) == 0 || keys.dim(-1) == 1) {
    return {SliceAxis(keys, -1, 0, shape.back()), Zeros(shape, IndexType(keys.dim(-1)))};
  }
  Value integers = OrderedIntegers(keys);
  Sorted sorted = SortIntegers(order == Order::kAscending ? integers : ~integers, limit);
  if (order == Order::kDescending || integers.dtype() != keys.dtype()) {
    sorted.keys = TakeAlong(keys, sorted.positions, -1);
  }
  return sorted;
}

Value ArgSort(const Value& keys, Order order) { return Sort(keys, order).positions; }

Value SearchSorted(const Value& sorted, const Value& values, Side side) {
  Require(WithDim(sorted.shape(), -1, values.dim(-1)) == values.shape(), "can't search rows of ",
          sorted.shape(), " for rows of ", values.shape());
  Ensure(sorted.dtype() == values.dtype(), "searching ", sorted.dtype(), " for ", values.dtype());
  const DType position = IndexType(sorted.dim(-1));
  if (sorted.size() == 0 || values.size() == 0) return Zeros(values.shape(), position);
  Routine routine = SortRoutine("search_sorted", ComputeType(sorted.dtype()), position);
  routine.inputs = {Widen(sorted), Widen(values)};
  routine.outputs = {{position, values.shape()}};
  routine.sizes = {sorted.dim(-1), values.dim(-1), side == Side::kRight};
  routine.items = values.size();
  return Run(routine)[0];
}

}  // namespace tf_opencl::ir
