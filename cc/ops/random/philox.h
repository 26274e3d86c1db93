// Random numbers from Philox streams, in the order in which TensorFlow's CPU kernels draw them.

#ifndef TF_OPENCL_CC_OPS_RANDOM_PHILOX_H_
#define TF_OPENCL_CC_OPS_RANDOM_PHILOX_H_

#include <cstdint>

#include "cc/ops/op_call.h"

namespace tf_opencl::ops::philox {

// A stateful generator advances by this many blocks for each number that it is asked for.
constexpr int kBlocksPerOutput = 256;

// An endless sequence of blocks of 128 random bits. The members are uint64 scalars.
struct Stream {
  Value key;
  Value counter_low;
  Value counter_high;
};

// The stream of a stateful op's seed attributes, which advances by `blocks` in each step.
Stream Reserve(OpCall& call, uint64_t blocks);
// The stream of a stateless op's seed, a vector of two integers.
Stream FromSeed(const Value& seed);

// Any bit pattern of an integer type of 32 or 64 bits.
Value Bits(const Stream& stream, const Dims& shape, DType dtype);
// Integers in [low, high), of the limits' type.
Value UniformInt(const Stream& stream, const Dims& shape, const Value& low, const Value& high);

// These yield ComputeType(dtype).
Value Uniform(const Stream& stream, const Dims& shape, DType dtype);
Value Normal(const Stream& stream, const Dims& shape, DType dtype);
// Within two standard deviations.
Value TruncatedNormal(const Stream& stream, const Dims& shape, DType dtype);

// `shape` ends with that of the parameters.
Value Gamma(const Stream& stream, const Dims& shape, const Value& alpha, DType dtype);
Value Poisson(const Stream& stream, const Dims& shape, const Value& rate, DType dtype);
Value Binomial(const Stream& stream, const Dims& shape, const Value& counts, const Value& chances);

// 0, 1, ..., length - 1 in random order, as int64.
Value Permutation(const Stream& stream, int64_t length);

// For each row of logits, `count` classes. A logit that isn't finite is never drawn.
Value Categorical(const Stream& stream, const Value& logits, int64_t count);

}  // namespace tf_opencl::ops::philox

#endif  // TF_OPENCL_CC_OPS_RANDOM_PHILOX_H_
