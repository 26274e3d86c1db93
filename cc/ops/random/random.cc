// Random ops. Each is a source of a Philox stream combined with a distribution.
//
// Seeds, keys and counters stay on the device: reading them would cost a wait and a plan each step.

#include "cc/ops/array/indexing.h"
#include "cc/ops/random/philox.h"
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
  return philox::Reserve(call, static_cast<uint64_t>(count) * philox::kBlocksPerOutput);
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

using Sampler = Value (*)(const Stream&, const Dims&, const Value& parameter, DType);

bool EndsWith(const Dims& shape, const Dims& end) {
  return end.size() <= shape.size() && SubDims(shape, shape.size() - end.size()) == end;
}

template <Sampler kSample>
Value WithParameter(OpCall& call, const Stream& stream, const Dims& shape) {
  const Value parameter = call.Input(call.num_inputs() - 1);
  Require(NumElements(shape) == 0 || EndsWith(shape, parameter.shape()), "the shape ", shape,
          " must end with the parameter's, ", parameter.shape());
  return kSample(stream, shape, parameter, call.OutputType(0));
}

// The shape that counts and probs broadcast to.
Dims BinomialSets(OpCall& call, const Dims& shape) {
  const Values parameters = call.Inputs(call.num_inputs() - 2, 2);
  const Dims sets = BroadcastShapes(parameters[0].shape(), parameters[1].shape());
  Require(EndsWith(shape, sets), "the shape ", shape, " must end with that of counts and probs, ",
          sets);
  return sets;
}

Value Binomial(OpCall& call, const Stream& stream, const Dims& shape) {
  const Dims sets = BinomialSets(call, shape);
  const Values parameters = call.Inputs(call.num_inputs() - 2, 2);
  return philox::Binomial(stream, shape, BroadcastTo(parameters[0], sets),
                          BroadcastTo(parameters[1], sets));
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

// These ops are given the shape of the samples for each element of the parameter.
template <Sampler kSample>
Value ForEachParameter(OpCall& call) {
  const Value parameter = call.Input(1);
  const Dims shape = JoinDims({ReadShape(call, 0, "shape"), parameter.shape()});
  return kSample(FromAttributes(call, NumElements(shape)), shape, parameter, call.OutputType(0));
}

Value StatefulBinomial(OpCall& call) {
  const Dims shape = ReadShape(call, 2, "shape"), sets = BinomialSets(call, shape);
  const int64_t samples = NumElements(SubDims(shape, 0, shape.size() - sets.size()));
  const int64_t reserved = NumElements({NumElements(sets), 50, samples + 3});  // As on the CPU.
  return Binomial(call, FromVariable(call, reserved), shape);
}

Value Shuffle(const Value& x, const Stream& stream) {
  if (x.size() <= 1 || x.dim(0) == 1) return x;
  return Take(x, philox::Permutation(stream, x.dim(0)), 0);
}

Value RandomShuffle(OpCall& call) {
  const Value x = call.Input(0);
  const int64_t swaps = x.size() <= 1 ? 0 : x.dim(0) - 1;
  return Shuffle(x, philox::Reserve(call, CeilDiv(swaps, 4)));
}

Value StatelessShuffle(OpCall& call) { return Shuffle(call.Input(0), FromKeyAndCounter(call, 0)); }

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
                     truncated = Plain<philox::TruncatedNormal>, bits = Plain<philox::Bits>,
                     gamma = WithParameter<philox::Gamma>;
  const std::initializer_list<const char*> limits = {"minval", "maxval"};

  const Family stateful = {FromAttributes, 0, [](OpSpec& spec) { spec.Stateful(); }};
  stateful.Add("RandomUniform", uniform);
  stateful.Add("RandomStandardNormal", normal);
  stateful.Add("TruncatedNormal", truncated);
  stateful.Add("RandomUniformInt", UniformInt).Host(limits);
  Register("RandomGamma", ForEachParameter<philox::Gamma>).Host({"shape"}).Stateful();
  Register("RandomPoissonV2", ForEachParameter<philox::Poisson>)
      .Types("R", kFloats)
      .Host({"shape"})
      .Stateful();
  Register("RandomShuffle", RandomShuffle).Stateful();
  Register("Multinomial", Multinomial).T(kFloats).Host({"num_samples"}).Stateful();

  const Family seeded = {FromSeed, 0, [](OpSpec& spec) { spec.Types("Tseed", kIndices); }};
  seeded.Add("StatelessRandomUniform", uniform);
  seeded.Add("StatelessRandomNormal", normal);
  seeded.Add("StatelessTruncatedNormal", truncated);
  seeded.Add("StatelessRandomUniformInt", UniformInt).Host(limits);
  seeded.Add("StatelessRandomUniformFullInt", bits);
  seeded.Add("StatelessRandomGammaV2", gamma);
  seeded.Add("StatelessRandomPoisson", WithParameter<philox::Poisson>).Types("Rtype", kFloats);
  seeded.Add("StatelessRandomBinomial", Binomial).T(kFullFloats);
  Register("StatelessMultinomial", StatelessMultinomial).T(kFloats).Host({"num_samples"});

  const Family keyed = {FromKeyAndCounter, 0, [](OpSpec& spec) { spec.Host({"alg"}); }};
  keyed.Add("StatelessRandomUniformV2", uniform);
  keyed.Add("StatelessRandomNormalV2", normal);
  keyed.Add("StatelessTruncatedNormalV2", truncated);
  keyed.Add("StatelessRandomUniformIntV2", UniformInt).Types("dtype", kIndices).Host(limits);
  keyed.Add("StatelessRandomUniformFullIntV2", bits);
  keyed.Add("StatelessRandomGammaV3", gamma);
  Register("StatelessShuffle", StatelessShuffle).Host({"alg"});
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
  Register("StatefulRandomBinomial", StatefulBinomial).T(kFullFloats).Host({"algorithm", "shape"});
  Register("RngReadAndSkip", [](OpCall& call) {
    return ReadAndSkip(call, call.Input(2));
  }).Host({"alg"});
  Register("RngSkip", [](OpCall& call) {
    ReadAndSkip(call, call.Input(2));
    return Results();
  }).Host({"algorithm"});
}

}  // namespace tf_opencl::ops
