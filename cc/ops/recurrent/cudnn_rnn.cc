// The recurrent networks that models trained with CUDA hold, unrolled in time. The gradient runs
// the network again, so the reserve space holds nothing but the masks of dropout.

#include "cc/ops/random/philox.h"
#include "cc/ops/recurrent/cudnn_layout.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops::cudnn {
namespace {

Value Transposed(const Value& matrix) { return SwapAxes(matrix, 0, 1); }

// Only an LSTM uses `c`.
struct State {
  Value h, c;
};

// One layer in one direction, over a sequence x of [time, batch, inputs].
class Pass {
 public:
  // `is_live` is [time, batch, 1], or null if all sequences are whole.
  Pass(const Network& network, const Weights& weights, const Value& x, const State& initial,
       const Value& is_live, bool is_reversed)
      : network_(network), weights_(weights), x_(x), is_live_(is_live), is_reversed_(is_reversed) {
    const Value from_inputs = MatMul(x, Transposed(weights.input)) + weights.input_bias;
    last = {Widen(initial.h), Widen(initial.c)};
    steps_.resize(x.dim(0));
    Values outputs(x.dim(0));
    for (int64_t i = 0; i < x.dim(0); ++i) {
      const int64_t t = Time(i);
      const Value from_state = MatMul(Narrow(last.h), Transposed(weights.state));
      steps_[t] = {last, Pick(from_inputs, 0, t), Materialize(from_state + weights.state_bias)};
      State next = Advance(steps_[t]);
      if (network.is_projected) next.h = MatMul(Narrow(next.h), Transposed(weights.projection));
      last = {Materialize(IfLive(t, next.h, last.h)), Materialize(IfLive(t, next.c, last.c))};
      outputs[t] = last.h;
    }
    output = Stack(outputs, 0);
    if (is_live) output = Select(is_live, output, 0);
  }

  struct Gradients {
    Value x;
    State initial;
    Weights weights;
  };

  Gradients Backward(const Value& output_grad, const State& last_grad) const {
    State grad = {Widen(last_grad.h), Widen(last_grad.c)};
    const int64_t steps = x_.dim(0);
    Values from_inputs(steps), from_state(steps), h_before(steps), h_grads(steps), hidden(steps);
    for (int64_t i = steps - 1; i >= 0; --i) {
      const int64_t t = Time(i);
      h_grads[t] = IfLive(t, grad.h + Pick(output_grad, 0, t), 0);
      const Value h_grad =
          network_.is_projected ? MatMul(Narrow(h_grads[t]), weights_.projection) : h_grads[t];
      const Step back = StepBack(steps_[t], {h_grad, grad.c});
      from_inputs[t] = Materialize(Narrow(IfLive(t, back.from_inputs, 0)));
      from_state[t] = Materialize(Narrow(IfLive(t, back.from_state, 0)));
      Value h = MatMul(from_state[t], weights_.state);
      if (back.before.h) h = h + back.before.h;
      grad = {Materialize(IfLive(t, h, grad.h)), Materialize(IfLive(t, back.before.c, grad.c))};
      h_before[t] = steps_[t].before.h;
      if (network_.is_projected) hidden[t] = Advance(steps_[t]).h;
    }
    const auto rows = [&](const Values& sequence) { return Narrow(Concat(sequence, 0)); };
    const Value a = rows(from_inputs), b = rows(from_state);
    // What lies beyond a sequence's end may be anything, and zero times NaN is NaN.
    const Value x = Reshape(is_live_ ? Select(is_live_, x_, 0) : x_, {a.dim(0), x_.dim(2)});
    return {Reshape(MatMul(a, weights_.input), x_.shape()),
            grad,
            {MatMul(Transposed(a), x), MatMul(Transposed(b), rows(h_before)),
             network_.is_projected ? MatMul(Transposed(rows(h_grads)), rows(hidden))
                                   : weights_.projection,
             Sum(a, {0}), Sum(b, {0})}};
  }

  Value output;
  State last;

 private:
  // What a step starts from, or the gradients of that. The last two are what the gates get.
  struct Step {
    State before;
    Value from_inputs, from_state;
  };

  int64_t Time(int64_t i) const { return is_reversed_ ? x_.dim(0) - 1 - i : i; }
  Value Narrow(const Value& x) const { return Cast(x, x_.dtype()); }
  Value IfLive(int64_t t, const Value& x, const Operand& otherwise) const {
    return is_live_ ? Select(Pick(is_live_, 0, t), x, otherwise) : x;
  }
  Value Gate(const Value& gates, int index) const {
    return SliceAxis(gates, 1, index * network_.units, network_.units);
  }

  // An LSTM's i, f, candidate and o; a GRU's r, z and candidate; or the plain cell's output.
  Values Activate(const Step& step) const {
    const auto sum = [&](int i) { return Gate(step.from_inputs, i) + Gate(step.from_state, i); };
    if (network_.cell == Cell::kLstm)
      return {Sigmoid(sum(0)), Sigmoid(sum(1)), Tanh(sum(2)), Sigmoid(sum(3))};
    if (network_.cell != Cell::kGru)
      return {network_.cell == Cell::kTanh ? Tanh(sum(0)) : Maximum(sum(0), 0)};
    const Value r = Sigmoid(sum(0));
    return {r, Sigmoid(sum(1)), Tanh(Gate(step.from_inputs, 2) + r * Gate(step.from_state, 2))};
  }

  State Advance(const Step& step) const {
    const Values g = Activate(step);
    const auto& [h, c] = step.before;
    if (network_.cell == Cell::kGru) return {g[2] + g[1] * (h - g[2]), c};
    if (network_.cell != Cell::kLstm) return {g[0], c};
    const Value next = g[1] * c + g[0] * g[2];
    return {g[3] * Tanh(next), next};
  }

  // `before.h` is only what doesn't pass through the state's weights, or null.
  Step StepBack(const Step& step, const State& grad) const {
    const Values g = Activate(step);
    const auto slope = [](const Value& sigmoid) { return sigmoid * (1 - sigmoid); };
    if (network_.cell == Cell::kGru) {
      const Value n = grad.h * (1 - g[1]) * (1 - Square(g[2]));
      const Value r = n * Gate(step.from_state, 2) * slope(g[0]);
      const Value z = grad.h * (step.before.h - g[2]) * slope(g[1]);
      return {{grad.h * g[1], grad.c}, Concat({r, z, n}, 1), Concat({r, z, n * g[0]}, 1)};
    }
    if (network_.cell != Cell::kLstm) {
      const Value sum =
          network_.cell == Cell::kTanh ? grad.h * (1 - Square(g[0])) : Select(g[0] > 0, grad.h, 0);
      return {{{}, grad.c}, sum, sum};
    }
    const Value squashed = Tanh(Advance(step).c);
    const Value c = grad.c + grad.h * g[3] * (1 - Square(squashed));
    const Value sums = Concat({c * g[2] * slope(g[0]), c * step.before.c * slope(g[1]),
                               c * g[0] * (1 - Square(g[2])), grad.h * squashed * slope(g[3])},
                              1);
    return {{{}, c * g[1]}, sums, sums};
  }

  Network network_;
  Weights weights_;
  Value x_, is_live_;
  bool is_reversed_;
  std::vector<Step> steps_;
};

// The inputs that the forward ops and their gradients share.
class Call {
 public:
  explicit Call(OpCall& call)
      : call_(call),
        is_v3_(call.HasAttr("time_major")),
        x_(TimeMajor(call.Input(0), "input")),
        h_(TimeMajor(call.Input(1), "input_h")),
        has_c_(call.StringAttr("rnn_mode") == "lstm"),
        c_(has_c_ ? TimeMajor(call.Input(2), "input_c") : NoCells()),
        network_(call, h_.dim(0) / NumDirections(call), (has_c_ ? c_ : h_).dim(2), x_.dim(2)) {
    const int64_t passes = network_.layers * network_.directions, batch = x_.dim(1);
    Require(x_.dim(0) > 0, "the input has no time steps");
    RequireShape(h_, {passes, batch, network_.width},
                 "input_h, with its batch as the second axis,");
    if (has_c_) RequireShape(c_, WithDim(h_.shape(), 2, network_.units), "input_c");
    if (!is_v3_) return;
    const Value lengths = call.Input(4);
    RequireShape(lengths, {batch}, "sequence_lengths");
    call.Check((lengths >= 0) & (lengths <= x_.dim(0)), "a sequence is longer than the input");
    is_live_ = Iota({x_.dim(0), batch, 1}, 0) < ExpandDims(lengths, 1);
  }

  Values Forward() {
    const Value masks = DrawMasks();
    const Value output = RunLayers(masks);
    std::vector<State> states;
    for (const Pass& pass : passes_) states.push_back(pass.last);
    Values results = Outputs(output, states);
    results.push_back(Flatten(masks));
    if (call_.num_outputs() == 5) results.push_back(Zeros({0}, DType::kInt8));
    return results;
  }

  Values Backward() {
    const int first = 7 + is_v3_;
    const Value reserve = call_.Input(first + 3);
    const Dims shape = MaskShape(/*is_training=*/true);
    if (shape[0] > 0) RequireShape(reserve, {NumElements(shape)}, "reserve_space");
    const Value masks = shape[0] > 0 ? Reshape(reserve, shape) : Zeros(shape, x_.dtype());
    const auto gradient = [&](int index, const Value& like, const char* name) {
      const Value grad = TimeMajor(call_.Input(first + index), name);
      RequireShape(grad, like.shape(), name);
      return grad;
    };
    Value grad = gradient(0, RunLayers(masks), "output_backprop");
    const Value h = gradient(1, h_, "output_h_backprop");
    const Value c = has_c_ ? gradient(2, c_, "output_c_backprop") : c_;

    std::vector<State> states(passes_.size());
    std::vector<Weights> weights(passes_.size());
    for (int64_t layer = network_.layers - 1; layer >= 0; --layer) {
      Value below;
      for (int64_t direction = 0; direction < network_.directions; ++direction) {
        const int64_t i = layer * network_.directions + direction;
        const Pass::Gradients back =
            passes_[i].Backward(SliceAxis(grad, 2, direction * network_.width, network_.width),
                                {Pick(h, 0, i), Pick(c, 0, i)});
        below = below ? below + back.x : back.x;
        states[i] = back.initial;
        weights[i] = back.weights;
      }
      grad = Dropped(below, masks, layer);
    }
    Values results = Outputs(grad, states);
    results.push_back(Network::Join(weights));
    return results;
  }

 private:
  // Exchanging the axes undoes itself, so this serves outputs too.
  Value TimeMajor(const Value& x, const char* name) const {
    RequireRank(x, 3, name);
    return is_v3_ && !call_.BoolAttr("time_major") ? SwapAxes(x, 0, 1) : x;
  }

  Value NoCells() const { return Zeros(WithDim(h_.shape(), 2, 0), h_.dtype()); }

  // A factor for each input of every layer but the first, or none at all.
  Dims MaskShape(bool is_training) const {
    const double rate = call_.FloatAttr("dropout");
    Require(0 <= rate && rate <= 1, "dropout must be in [0, 1], but is ", rate);
    return {is_training && rate > 0 ? network_.layers - 1 : 0, x_.dim(0), x_.dim(1),
            network_.directions * network_.width};
  }

  Value DrawMasks() {
    const Dims shape = MaskShape(call_.BoolAttr("is_training"));
    const double kept = 1 - call_.FloatAttr("dropout");
    if (shape[0] == 0 || kept == 0) return Zeros(shape, x_.dtype());
    const philox::Stream stream = philox::Reserve(call_, NumElements(shape));
    const Value is_kept = philox::Uniform(stream, shape, DType::kFloat32) < kept;
    return Select(is_kept, Scalar(1 / kept, x_.dtype()), 0);
  }

  static Value Dropped(const Value& x, const Value& masks, int64_t layer) {
    return layer > 0 && masks.dim(0) > 0 ? x * Pick(masks, 0, layer - 1) : x;
  }

  Value RunLayers(const Value& masks) {
    const std::vector<Weights> weights = network_.Split(call_.Input(3));
    Value x = x_;
    for (int64_t layer = 0; layer < network_.layers; ++layer) {
      const Value input = Cast(Dropped(x, masks, layer), x_.dtype());
      Values outputs;
      for (int64_t direction = 0; direction < network_.directions; ++direction) {
        const int64_t i = passes_.size();
        const State initial = {Pick(h_, 0, i), Pick(c_, 0, i)};
        passes_.emplace_back(network_, weights[i], input, initial, is_live_, direction == 1);
        outputs.push_back(passes_.back().output);
      }
      x = Concat(outputs, 2);
    }
    return x;
  }

  Values Outputs(const Value& sequence, const std::vector<State>& states) const {
    Values h, c;
    for (const State& state : states) {
      h.push_back(state.h);
      c.push_back(state.c);
    }
    return {TimeMajor(sequence, ""), TimeMajor(Stack(h, 0), ""),
            has_c_ ? TimeMajor(Stack(c, 0), "") : Zeros({}, x_.dtype())};
  }

  OpCall& call_;
  const bool is_v3_;
  const Value x_, h_;
  const bool has_c_;
  const Value c_;
  const Network network_;
  Value is_live_;
  std::vector<Pass> passes_;
};

TF_OPENCL_REGISTER_OPS {
  for (const std::string version : {"", "V2", "V3"}) {
    Register("CudnnRNN" + version, [](OpCall& call) { return Call(call).Forward(); }).Stateful();
    Register("CudnnRNNBackprop" + version, [](OpCall& call) { return Call(call).Backward(); });
  }
}

}  // namespace
}  // namespace tf_opencl::ops::cudnn
