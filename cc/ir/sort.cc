#include "cc/ir/sort.h"

#include <algorithm>
#include <string>

#include "cc/base/arithmetic.h"
#include "cc/base/error.h"
#include "cc/base/strings.h"
#include "cc/ir/ir.h"
#include "cc/ir/scan.h"

namespace tf_opencl::ir {
namespace {

// Up to this many keys for each of its digits, a radix sort's launches cost more than a merge.
constexpr int64_t kFewKeys = 1 << 14;
constexpr int kDigitBits = 8;
constexpr int kDigits = 1 << kDigitBits;

int BitsToCount(int64_t n) {
  int bits = 0;
  while (int64_t{1} << bits < n) ++bits;
  return bits;
}

const char* InfinityBits(DType dtype) {
  if (dtype == DType::kFloat16) return "0x7c00";
  if (dtype == DType::kBfloat16) return "0x7f80";
  if (dtype == DType::kFloat32) return "0x7f800000";
  return dtype == DType::kFloat64 ? "0x7ff0000000000000" : "0";
}

// Rows of keys that differ only in their low `bits`.
struct Problem {
  Value keys;
  Order order;
  int64_t limit;
  int bits;

  int64_t length() const { return keys.dim(-1); }
  int64_t rows() const { return keys.size() / length(); }
  int key_bytes() const { return SizeOf(keys.dtype()); }
  DType position() const { return IndexType(length()); }
  // The keys that a work-group sorts at once, each with its slot.
  int64_t tile() const { return Routine::kAssuredScratch / (key_bytes() == 8 ? 16 : 8); }

  // See kernels/routines/key_order.cl. Every entry's first size is `flip`.
  Routine Call(const std::string& file, const char* entry, const Dims& sizes) const {
    const uint64_t sign = IsSignedInteger(keys.dtype()) ? uint64_t{1} << (8 * key_bytes() - 1) : 0;
    Routine routine;
    routine.file = "routines/" + file;
    routine.entry = entry;
    routine.defines = {{"KEY", StorageTypeName(keys.dtype())},
                       {"BITS", StorageTypeName(UnsignedType(key_bytes()))},
                       {"KEY_BYTES", StrCat(key_bytes())},
                       {"INFINITY_BITS", InfinityBits(keys.dtype())},
                       {"POSITION", StorageTypeName(position())}};
    routine.sizes = sizes;
    routine.sizes.insert(routine.sizes.begin(), order == Order::kAscending ? sign : ~sign);
    return routine;
  }
};

Sorted MergeSort(const Problem& problem) {
  Values state = {problem.keys};
  // Each pass joins `span` keys into a run, and returns how many of them it has kept.
  const auto pass = [&](const char* entry, int64_t span, const Dims& sizes, int64_t groups,
                        int scratch) {
    const int64_t length = state[0].dim(-1), keep = std::min(span, problem.limit);
    const int64_t kept = length / span * keep + std::min(length % span, keep);
    const Dims shape = WithDim(problem.keys.shape(), -1, kept);
    Routine routine = problem.Call("merge_sort", entry, JoinDims({{length, keep, kept}, sizes}));
    routine.defines["TILE"] = StrCat(problem.tile());
    routine.inputs = state;
    routine.outputs = {{problem.keys.dtype(), shape}, {problem.position(), shape}};
    routine.cooperative = true;
    routine.items = groups;
    routine.scratch_per_lane = 0;
    routine.scratch_per_group = scratch;
    state = Run(routine);
    return keep;
  };

  const int64_t span = std::clamp<int64_t>(NextPowerOfTwo(problem.length()), 8, problem.tile());
  const int64_t per_row = CeilDiv(problem.length(), span), stretches = problem.rows() * per_row;
  int64_t run = pass("sort_tiles", span, {BitsToCount(span), per_row, stretches},
                     CeilDiv(stretches * span, problem.tile()), Routine::kAssuredScratch);
  while (run < state[0].dim(-1)) {
    // Wide merges save launches, and narrow ones searches.
    const int64_t ways = CeilDiv(state[0].dim(-1), run) <= 16 ? 16 : 8;
    const int64_t share = Routine::kLargestGroup;
    run = pass("merge_runs", run * ways, {run, ways, share},
               problem.rows() * CeilDiv(state[0].dim(-1), share), 8 * ways);
  }
  return {state[0], state[1]};
}

Sorted RadixSort(const Problem& problem) {
  const DType position = problem.position();
  // The keys that a lane holds. It counts them in four bits, and an odd number spreads the banks.
  const int run = problem.key_bytes() == 8 ? 11 : 15, block = run * Routine::kLargestGroup;
  const int64_t blocks = CeilDiv(problem.length(), block);
  Sorted sorted = {problem.keys, Zeros({0}, position)};
  for (int64_t shift = 0; shift < problem.bits; shift += kDigitBits) {
    Routine routine = problem.Call("radix_sort", "count_digits", {shift, problem.length(), blocks});
    routine.defines["RUN"] = StrCat(run);
    routine.defines["BLOCK"] = StrCat(block);
    routine.items = problem.rows() * blocks;
    routine.cooperative = true;
    routine.scratch_per_lane = 0;
    routine.scratch_per_group = 4 * kDigits;
    routine.inputs = {sorted.keys};
    routine.outputs = {{position, {problem.rows() * kDigits, blocks}}};
    const Value sums = CumSum(Run(routine)[0], 1);

    routine.entry = "move_by_digit";
    const int staged = run * std::max(problem.key_bytes(), SizeOf(position));
    routine.scratch_per_lane = 2 * SizeOf(position) + std::max(staged, 4 * (run + 8));
    routine.scratch_per_group = 2 * kDigits * SizeOf(position);
    routine.inputs = {sorted.keys, sorted.positions, sums};
    routine.outputs = {{problem.keys.dtype(), problem.keys.shape()},
                       {position, problem.keys.shape()}};
    const Values moved = Run(routine);
    sorted = {moved[0], moved[1]};
  }
  const int64_t kept = std::min(problem.length(), problem.limit);
  return {SliceAxis(sorted.keys, -1, 0, kept), SliceAxis(sorted.positions, -1, 0, kept)};
}

// Cuts each row into chunks. Its first k keys lie in the k chunks whose own first keys come first,
// or after the last whole chunk. So the row is read once, and only these few keys are sorted.
Sorted SelectFirst(const Problem& problem) {
  const int64_t k = problem.limit, length = problem.length(), rows = problem.rows();
  const int64_t chunk = int64_t{1} << BitsToCount(length / k) / 2;
  const int64_t chunks = length / chunk, whole = chunks * chunk;
  const Value keys = Reshape(problem.keys, {rows, length});
  const Value grid = OrderedIntegers(Reshape(SliceAxis(keys, 1, 0, whole), {rows, chunks, chunk}));
  const Value firsts = problem.order == Order::kAscending ? Min(grid, {2}) : Max(grid, {2});
  // The candidates stay in the row's order, which breaks their ties.
  const Value chosen = Sort(Sort(firsts, problem.order, k).positions).keys;
  const auto place_of = [&](const Value& candidate) {
    const Value slot = Cast(candidate, problem.position());
    const Value start = Cast(TakeAlong(chosen, slot / chunk, 1), problem.position()) * chunk;
    return Select(slot < k * chunk, start + slot % chunk, slot + (whole - k * chunk));
  };
  const Value candidates = Iota({rows, k * chunk + length - whole}, 1, problem.position());
  const Sorted best = Sort(TakeAlong(keys, place_of(candidates), 1), problem.order, k);
  const Dims shape = WithDim(problem.keys.shape(), -1, k);
  return {Reshape(best.keys, shape), Reshape(place_of(best.positions), shape)};
}

Sorted Solve(const Problem& problem) {
  const Value& keys = problem.keys;
  const Dims shape = WithDim(keys.shape(), -1, std::min(problem.length(), problem.limit));
  if (NumElements(shape) == 0 || problem.length() == 1) {
    return {SliceAxis(keys, -1, 0, shape.back()), Zeros(shape, problem.position())};
  }
  const bool has_few_keys = keys.size() <= kFewKeys * CeilDiv(problem.bits, kDigitBits);
  const bool is_one_launch = problem.length() <= problem.tile() && keys.size() <= 64 * kFewKeys;
  if (problem.length() / 16 >= problem.limit && !has_few_keys && !is_one_launch) {
    return SelectFirst(problem);
  }
  // Each key searches each other run of its row, and one search costs less than a radix sort.
  const int64_t runs = CeilDiv(problem.length(), problem.tile());
  const bool merges = has_few_keys || (runs <= 8 && (runs - 2) * keys.size() <= 128 * kFewKeys);
  return merges ? MergeSort(problem) : RadixSort(problem);
}

}  // namespace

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

Sorted Sort(const Value& keys, Order order, int64_t limit) {
  Require(!IsComplex(keys.dtype()), "complex numbers can't be sorted");
  return Solve({keys, order, limit, 8 * SizeOf(keys.dtype())});
}

Value ArgSort(const Value& keys, Order order) { return Sort(keys, order).positions; }

Sorted SortIndices(const Value& indices, int64_t size) {
  const Value wide = Cast(indices, DType::kInt64);
  const Value keys = Cast(Select((wide >= 0) & (wide < size), wide, size), IndexType(size));
  return Solve({keys, Order::kAscending, INT64_MAX, std::max(1, BitsToCount(size + 1))});
}

Value SearchSorted(const Value& sorted, const Value& values, Side side) {
  Require(WithDim(sorted.shape(), -1, values.dim(-1)) == values.shape(), "can't search rows of ",
          sorted.shape(), " for rows of ", values.shape());
  Ensure(sorted.dtype() == values.dtype(), "searching ", sorted.dtype(), " for ", values.dtype());
  const DType position = IndexType(sorted.dim(-1));
  if (sorted.size() == 0 || values.size() == 0) return Zeros(values.shape(), position);
  Routine routine;
  routine.file = "routines/search";
  routine.entry = "search_sorted";
  routine.defines = {{"KEY", StorageTypeName(ComputeType(sorted.dtype()))},
                     {"POSITION", StorageTypeName(position)}};
  routine.inputs = {Widen(sorted), Widen(values)};
  routine.outputs = {{position, values.shape()}};
  routine.sizes = {sorted.dim(-1), values.dim(-1), side == Side::kRight};
  routine.items = values.size();
  return Run(routine)[0];
}

}  // namespace tf_opencl::ir
