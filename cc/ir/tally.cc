#include "cc/ir/tally.h"

#include "cc/base/arithmetic.h"
#include "cc/base/error.h"
#include "cc/base/strings.h"
#include "cc/ir/ir.h"
#include "cc/ir/scan.h"
#include "cc/ir/scatter.h"
#include "cc/ir/sort.h"

namespace tf_opencl::ir {
namespace {

// The entries of a work-group's table, at eight bytes each.
constexpr int64_t kSlots = Routine::kAssuredScratch / 8;

Routine Tally(const char* entry, const Value& keys, int64_t block_length) {
  Routine routine;
  routine.file = "routines/tally";
  routine.entry = entry;
  routine.defines = {
      {"KEY", StorageTypeName(keys.dtype())}, {"POSITION", "int"}, {"SLOTS", StrCat(kSlots)}};
  routine.inputs = {keys};
  routine.items = CeilDiv(keys.size(), block_length);
  routine.cooperative = true;
  routine.scratch_per_lane = 0;
  routine.scratch_per_group = 8 * kSlots;
  return routine;
}

}  // namespace

Value TruePositions(const Value& mask, int64_t count, DType dtype) {
  constexpr int kRun = 16;
  constexpr int64_t kBlock = kRun * Routine::kLargestGroup;
  const DType counter = IndexType(mask.size());
  if (dtype == DType::kInvalid) dtype = counter;
  if (count == 0) return Zeros({0}, dtype);
  const int64_t blocks = CeilDiv(mask.size(), kBlock);
  // The last block's count is not needed, so no block is partly filled.
  const Value whole = Reshape(SliceAxis(mask, 0, 0, (blocks - 1) * kBlock), {blocks - 1, kBlock});
  Routine routine;
  routine.file = "routines/compact";
  routine.entry = "list_true";
  routine.defines = {{"COUNT", StorageTypeName(counter)},
                     {"POSITION", StorageTypeName(dtype)},
                     {"RUN", StrCat(kRun)}};
  routine.inputs = {mask, CumSum(Sum(Cast(whole, counter), {1}), 0)};
  routine.outputs = {{dtype, {count}}};
  routine.sizes = {mask.size(), kBlock, count};
  routine.items = blocks;
  routine.cooperative = true;
  routine.scratch_per_lane = 8 + 2 * kRun;
  return Run(routine)[0];
}

Value FirstOccurrences(const Value& x) {
  Require(x.size() <= INT32_MAX, "at most ", INT32_MAX, " elements can be compared, not ",
          x.size());
  const Value own = Iota(x.shape(), 0);
  if (x.size() <= 1) return own;
  const int64_t capacity = NextPowerOfTwo(x.size() + x.size() / 2);
  Routine routine = Tally("find_entries", OrderedIntegers(x), kSlots / 2);
  routine.defines["POSITION"] = StorageTypeName(IndexType(capacity));
  routine.outputs = {BroadcastTo(Literal(-1, DType::kInt32), {capacity}),
                     {IndexType(capacity), x.shape()}};
  routine.sizes = {x.size(), capacity};
  const Values found = Run(routine);
  const Value first = Take(found[0], found[1], 0);
  return IsFloat(x.dtype()) ? Select(IsNan(x), own, first) : first;
}

Value Occurrences(const Value& indices, int64_t size) {
  const DType dtype = IndexType(indices.size());
  // A few may be counted on the host, as part of a shape.
  if (indices.size() <= 512 || size == 0 || dtype != DType::kInt32 || size > INT32_MAX) {
    return SegmentSum(BroadcastTo(Literal(1, dtype), indices.shape()), indices, size);
  }
  constexpr int64_t kBlock = 4 * kSlots;
  const bool is_narrow = indices.dtype() == DType::kInt32;
  Routine routine = Tally("count_bins", is_narrow ? indices : Cast(indices, DType::kInt64), kBlock);
  routine.outputs = {Zeros({size}, dtype)};
  routine.sizes = {indices.size(), kBlock, size};
  return Run(routine)[0];
}

}  // namespace tf_opencl::ir
