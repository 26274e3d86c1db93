// Random ops. Each is a source of a Philox stream combined with a distribution.
//
// Seeds, keys and counters stay on the device: reading them would cost a wait and a plan each step.

#include "cc/ops/indexing.h"
#include "cc/ops/philox.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

using philox::Stream;

constexpr TypeSet kWholeWords = kIndices | DType::kUint32 | DType::kUint64;
constexpr int kPhilox = 1, kThreeFry = 2, kAutoSelect = 3;

void RequirePhilox(OpCall& call, int index) {
  const int64_t algorithm = ReadScalar(call, index, "the algorithm");
  if (algorithm == kThreeFry) {
    Fail(Code::kUnimplemented, "the ThreeFry algorithm needs XLA; use 'philox' or 'auto_select'");
  }
  Require(algorithm == kPhilox || algorithm == kAutoSelect,
          "Unsupported algorithm id: ", algorithm);
}

// Sources. Each is told how many numbers will be drawn, by which a stateful one advances.

Stream FromAttributes(OpCall& call, int64_t count) {
  int64_t seed = call.IntAttr("seed"), seed2 = call.IntAttr("seed2");
  if (seed == 0 && seed2 == 0) {
    seed = call.Nonce(0);
    seed2 = call.Nonce(1);
  }
  return {IntScalar(seed, DType::kUint64),
          call.Counter(static_cast<uint64_t>(count) * philox::kBlocksPerOutput),
          IntScalar(seed2, DType::kUint64)};
}

Stream FromSeed(OpCall& call, int64_t) { return philox::FromSeed(call.Input(1)); }

Stream FromKeyAndCounter(OpCall& call, int64_t) {
  const Value key = call.Input(1), counter = call.Input(2);
  RequireShape(key, {1}, "key");
  RequirePhilox(call, 3);
  Require(counter.rank() == 1 && counter.dim(0) >= 2,
          "counter must be a vector with length at least 2, but has shape ", counter.shape());
  return {Pick(key, 0, 0), Pick(counter, 0, 0), Pick(counter, 0, 1)};
}

// Returns the state of a tf.random.Generator, {counter low, counter high, key}, and advances it.
Value ReadAndSkip(OpCall& call, const Value& count) {
  RequirePhilox(call, 1);
  RequireRank(count, 0, "delta");
  const Value variable = call.Variable(0);
  Require(variable.dtype() == DType::kInt64 && variable.rank() == 1 && variable.size() >= 3,
          "the state of a Philox generator must be an int64 vector of 3 or more elements, not ",
          variable.dtype(), " of shape ", variable.shape());
  const Value state = Bitcast(variable, DType::kUint64);
  const Value step = Cast(count, DType::kUint64) * philox::kBlocksPerOutput;
  const Value carry = Cast(Pick(state, 0, 0) + step < step, DType::kUint64);
  const Value word = Iota(state.shape(), 0);
  call.Assign(0, state + Select(word == 0, step, Select(word == 1, carry, 0)));
  return SliceAxis(state, 0, 0, 3);
}

Stream FromVariable(OpCall& call, int64_t count) {
  const Value state = ReadAndSkip(call, IntScalar(count));
  return {Pick(state, 0, 2), Pick(state, 0, 0), Pick(state, 0, 1)};
}

// Distributions. Their parameters are the op's last inputs.

using Distribution = Value (*)(OpCall&, const Stream&, const Dims&);

template <Value (*kDraw)(const Stream&, const Dims&, DType)>
Value Plain(OpCall& call, const Stream& stream, const Dims& shape) {
  return kDraw(stream, shape, call.OutputType(0));
}

Value UniformInt(OpCall& call, const Stream& stream, const Dims& shape) {
  const Value low = call.Input(call.num_inputs() - 2), high = call.Input(call.num_inputs() - 1);
  RequireRank(low, 0, "minval");
  RequireRank(high, 0, "maxval");
  // Only the verdict is read, so that new limits need no new plan.
  Require(NumElements(shape) == 0 || call.Read(low < high)[0], "Need minval < maxval");
  return philox::UniformInt(stream, shape, low, high);
}

Value Gamma(OpCall& call, const Stream& stream, const Dims& shape) {
  const Value alpha = call.Input(call.num_inputs() - 1);
  const int leading = static_cast<int>(shape.size()) - alpha.rank();
  Require(NumElements(shape) == 0 || (leading >= 0 && SubDims(shape, leading) == alpha.shape()),
          "the shape ", shape, " must end with alpha's, ", alpha.shape());
  return philox::Gamma(stream, shape, alpha);
}

// What the ops with one kind of source have in common.
struct Family {
  Stream (*source)(OpCall&, int64_t count);
  int shape_input;
  void (*describe)(OpSpec&);

  OpSpec& Add(const char* name, Distribution distribution) const {
    OpSpec& spec = Register(name, [*this, distribution](OpCall& call) {
      const Dims shape = ReadShape(call, shape_input, "shape");
      return distribution(call, source(call, NumElements(shape)), shape);
    });
    describe(spec.Host({"shape"}));
    return spec;
  }
};

Value RandomGamma(OpCall& call) {
  const Value alpha = call.Input(1);
  const Dims shape = JoinDims({ReadShape(call, 0, "shape"), alpha.shape()});
  return philox::Gamma(FromAttributes(call, NumElements(shape)), shape, alpha);
}

int64_t SamplesPerRow(OpCall& call) {
  const Value logits = call.Input(0);
  RequireRank(logits, 2, "logits");
  Require(logits.dim(1) > 0, "num_classes should be positive");
  const int64_t count = ReadScalar(call, 1, "num_samples");
  Require(count >= 0, "num_samples should be non-negative, got ", count);
  return count;
}

Value Multinomial(OpCall& call) {
  const int64_t count = SamplesPerRow(call);
  const Value logits = call.Input(0);
  const int64_t reserved = NumElements({logits.dim(0), RoundUp(count, 4), 2});
  return philox::Categorical(FromAttributes(call, reserved), logits, count);
}

Value StatelessMultinomial(OpCall& call) {
  const int64_t count = SamplesPerRow(call);
  return philox::Categorical(philox::FromSeed(call.Input(2)), call.Input(0), count);
}

Value Algorithm(OpCall&) { return Literal(kPhilox, DType::kInt32); }

Values KeyAndCounter(OpCall& call) {
  const Stream stream = philox::FromSeed(call.Input(0));
  return {Reshape(stream.key, {1}),
          Select(Iota({2}, 0) == 0, stream.counter_low, stream.counter_high)};
}

}  // namespace

TF_OPENCL_REGISTER_OPS {
  const Distribution uniform = Plain<philox::Uniform>, normal = Plain<philox::Normal>,
                     truncated = Plain<philox::TruncatedNormal>, bits = Plain<philox::Bits>;
  const std::initializer_list<const char*> limits = {"minval", "maxval"};

  const Family stateful = {FromAttributes, 0, [](OpSpec& spec) { spec.Stateful(); }};
  stateful.Add("RandomUniform", uniform);
  stateful.Add("RandomStandardNormal", normal);
  stateful.Add("TruncatedNormal", truncated);
  stateful.Add("RandomUniformInt", UniformInt).Host(limits);
  Register("RandomGamma", RandomGamma).Host({"shape"}).Stateful();
  Register("Multinomial", Multinomial).T(kFloats).Host({"num_samples"}).Stateful();

  const Family seeded = {FromSeed, 0, [](OpSpec& spec) { spec.Types("Tseed", kIndices); }};
  seeded.Add("StatelessRandomUniform", uniform);
  seeded.Add("StatelessRandomNormal", normal);
  seeded.Add("StatelessTruncatedNormal", truncated);
  seeded.Add("StatelessRandomUniformInt", UniformInt).Host(limits);
  seeded.Add("StatelessRandomUniformFullInt", bits);
  seeded.Add("StatelessRandomGammaV2", Gamma);
  Register("StatelessMultinomial", StatelessMultinomial).T(kFloats).Host({"num_samples"});

  const Family keyed = {FromKeyAndCounter, 0, [](OpSpec& spec) { spec.Host({"alg"}); }};
  keyed.Add("StatelessRandomUniformV2", uniform);
  keyed.Add("StatelessRandomNormalV2", normal);
  keyed.Add("StatelessTruncatedNormalV2", truncated);
  keyed.Add("StatelessRandomUniformIntV2", UniformInt).Types("dtype", kIndices).Host(limits);
  keyed.Add("StatelessRandomUniformFullIntV2", bits);
  keyed.Add("StatelessRandomGammaV3", Gamma);
  Register("StatelessRandomGetAlg", Algorithm);
  Register("StatelessRandomGetKeyCounter", KeyAndCounter);
  Register("StatelessRandomGetKeyCounterAlg", [](OpCall& call) {
    Values results = KeyAndCounter(call);
    results.push_back(Algorithm(call));
    return results;
  });

  const Family generator = {FromVariable, 2, [](OpSpec& spec) {
                              spec.Types("shape_dtype", kIndices).Host({"algorithm"});
                            }};
  generator.Add("StatefulUniform", uniform).Types("dtype", kFloats);
  generator.Add("StatefulStandardNormalV2", normal).Types("dtype", kFloats);
  generator.Add("StatefulTruncatedNormal", truncated).Types("dtype", kFloats);
  generator.Add("StatefulUniformInt", UniformInt).Types("dtype", kIndices).Host(limits);
  generator.Add("StatefulUniformFullInt", bits).Types("dtype", kWholeWords);
  Register("RngReadAndSkip", [](OpCall& call) {
    return ReadAndSkip(call, call.Input(2));
  }).Host({"alg"});
  Register("RngSkip", [](OpCall& call) {
    ReadAndSkip(call, call.Input(2));
    return Results();
  }).Host({"algorithm"});
}

}  // namespace tf_opencl::ops
