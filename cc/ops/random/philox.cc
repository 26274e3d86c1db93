#include "cc/ops/random/philox.h"

#include "cc/base/arithmetic.h"
#include "cc/base/error.h"
#include "cc/ir/routine.h"
#include "cc/ir/scan.h"
#include "cc/ir/sort.h"

namespace tf_opencl::ops::philox {
namespace {

// Fills `shape` from a function of kernels/philox.cl. Numbers are laid out as [group, lane], so
// that the neighbours which one work-item handles share a group, and the OpenCL compiler computes
// their block once.
Value Draw(const char* function, const Stream& stream, const Dims& shape, DType dtype) {
  const int64_t size = NumElements(shape), lanes = 16 / SizeOf(dtype);
  const Dims grid = {CeilDiv(size, lanes), lanes};
  const Value type = Literal(0, IsFloat(dtype) ? dtype : DType::kFloat32);
  const Value numbers = Call("philox", function,
                             {type, stream.key, stream.counter_low, stream.counter_high,
                              Iota(grid, 0, IndexType(grid[0])), Iota(grid, 1)},
                             dtype);
  return Reshape(SliceAxis(Flatten(numbers), 0, 0, size), shape);
}

// [samples, sets]: the stream is dealt out to all the samples of one set of parameters before those
// of the next.
Value SampleNumbers(const Dims& shape, int64_t sets) {
  const Dims grid = {NumElements(shape) / sets, sets};
  return Iota(grid, 1, DType::kInt64) * grid[0] + Iota(grid, 0, DType::kInt64);
}

// Fills `shape` from a sampler that has one parameter.
Value Sample(const char* file, const char* function, const Stream& stream, const Dims& shape,
             const Value& parameter, DType dtype) {
  if (NumElements(shape) == 0) return Zeros(shape, dtype);
  const Value offset = SampleNumbers(shape, parameter.size()) * kBlocksPerOutput;
  const Values arguments = {Flatten(parameter), stream.key, stream.counter_low, stream.counter_high,
                            offset};
  return Reshape(Call(file, function, arguments, dtype), shape);
}

}  // namespace

Stream Reserve(OpCall& call, uint64_t blocks) {
  int64_t seed = call.IntAttr("seed"), seed2 = call.IntAttr("seed2");
  if (seed == 0 && seed2 == 0) {
    seed = call.Nonce(0);
    seed2 = call.Nonce(1);
  }
  return {IntScalar(seed, DType::kUint64), call.Counter(blocks), IntScalar(seed2, DType::kUint64)};
}

Stream FromSeed(const Value& seed) {
  Require(seed.shape() == Dims{2}, "seed must have shape [2], not ", seed.shape());
  constexpr int64_t kScramblingKey = 0x02461e293ec8f720;
  const Value words = Cast(seed, DType::kUint64);
  const Stream scrambler = {IntScalar(kScramblingKey, DType::kUint64), Pick(words, 0, 0),
                            Pick(words, 0, 1)};
  const Value mixed = Bits(scrambler, {2}, DType::kUint64);
  return {Pick(mixed, 0, 0), Literal(0, DType::kUint64), Pick(mixed, 0, 1)};
}

Value Bits(const Stream& stream, const Dims& shape, DType dtype) {
  const int size = SizeOf(dtype);
  return Bitcast(Draw(size == 8 ? "bits64" : "bits32", stream, shape, UnsignedType(size)), dtype);
}

Value UniformInt(const Stream& stream, const Dims& shape, const Value& low, const Value& high) {
  const DType unsigned_type = UnsignedType(SizeOf(low.dtype()));
  const Value offset = Bits(stream, shape, unsigned_type) % Bitcast(high - low, unsigned_type);
  return low + Bitcast(offset, low.dtype());
}

Value Uniform(const Stream& stream, const Dims& shape, DType dtype) {
  if (dtype == DType::kFloat64) return Draw("uniform", stream, shape, dtype);
  const int steps = 1 << (dtype == DType::kFloat32 ? 23 : dtype == DType::kFloat16 ? 10 : 7);
  return Cast(Bits(stream, shape, DType::kUint32) & (steps - 1), DType::kFloat32) * (1.0 / steps);
}

Value Normal(const Stream& stream, const Dims& shape, DType dtype) {
  return Draw("normal", stream, shape, ComputeType(dtype));
}

Value TruncatedNormal(const Stream& stream, const Dims& shape, DType dtype) {
  return Draw("truncated_normal", stream, shape, ComputeType(dtype));
}

Value Gamma(const Stream& stream, const Dims& shape, const Value& alpha, DType dtype) {
  return Sample("philox", "gamma", stream, shape, alpha, ComputeType(dtype));
}

Value Poisson(const Stream& stream, const Dims& shape, const Value& rate, DType dtype) {
  if (NumElements(shape) == 0) return Zeros(shape, dtype);
  // A larger rate is its own sample to nine digits. So are infinity and NaN.
  const Value is_countable = rate < 0x1p62;
  const Value counts =
      Sample("poisson", "poisson", stream, shape, Select(is_countable, rate, 0), DType::kInt64);
  return Select(is_countable, Cast(counts, dtype), Cast(rate, dtype));
}

Value Binomial(const Stream& stream, const Dims& shape, const Value& counts, const Value& chances) {
  if (NumElements(shape) == 0) return Zeros(shape, counts.dtype());
  const Value samples = Call("binomial", "binomial",
                             {Flatten(counts), Flatten(chances), stream.key, stream.counter_low,
                              stream.counter_high, SampleNumbers(shape, counts.size())});
  return Reshape(samples, shape);
}

Value Permutation(const Stream& stream, int64_t length) {
  Require(length <= INT32_MAX, "at most ", INT32_MAX, " rows can be shuffled, not ", length);
  const Value step = Iota({length}, 0, DType::kInt64);
  const Value word = Bits(stream, {length}, DType::kUint32);
  const Value targets = step + Cast(word % Cast(length - step, DType::kUint32), DType::kInt64);
  Routine routine;
  routine.file = "shuffle";
  routine.entry = "trace_back";
  routine.defines = {{"KEY", "long"}, {"POSITION", "long"}};
  routine.inputs = {targets, Sort(targets * length + step).keys};
  routine.outputs = {{DType::kInt64, {length}}};
  routine.sizes = {length};
  routine.items = length;
  return Run(routine)[0];
}

Value Categorical(const Stream& stream, const Value& logits, int64_t count) {
  // The CPU sums probabilities as doubles. Fixed point is as fine and needs no doubles, and its
  // sums are exact in any order, so that a class without weight can't be hit.
  const Value is_possible = IsFinite(logits);
  const Value largest = Max(Select(is_possible, logits, Lowest(logits.dtype())), {1}, kKeepDims);
  const Value unit = Scalar(0x1p62 / NextPowerOfTwo(logits.dim(1)), largest.dtype());
  const Value weights = Select(is_possible, Exp(logits - largest) * unit, 0);
  const Value totals = CumSum(Cast(weights, DType::kUint64), 1);

  const Value bits = Bits(stream, {logits.dim(0), count}, DType::kUint64);
  const Value fraction = (bits << 32 | bits >> 32) << 12;  // The 52 bits of a uniform double.
  const Value total = SliceAxis(totals, 1, logits.dim(1) - 1, 1);
  return SearchSorted(totals, Builtin("mul_hi", {fraction, total}), Side::kRight);
}

}  // namespace tf_opencl::ops::philox
