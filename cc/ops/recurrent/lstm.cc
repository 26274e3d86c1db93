// The fused LSTM ops: one cell, and a whole sequence unrolled in time.

#include "cc/ops/array/indexing.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

// The gates are the input, the cell's candidate, the forget gate and the output, in this order.
// The V2 ops exchange the middle two.
enum class Layout { kIcfo, kIfco };

// The arguments that all the ops share, from the input `first` on. `x` is a matrix or a sequence.
struct Lstm {
  Lstm(const OpCall& call, int first, int x_rank, Layout layout)
      : x(call.Input(first)),
        cs_prev(call.Input(first + 1)),
        h_prev(call.Input(first + 2)),
        w(call.Input(first + 3)),
        wci(call.Input(first + 4)),
        wcf(call.Input(first + 5)),
        wco(call.Input(first + 6)),
        b(call.Input(first + 7)),
        has_peepholes(call.BoolAttr("use_peephole")),
        layout(layout) {
    RequireRank(x, x_rank, "x");
    RequireRank(cs_prev, 2, "cs_prev");
    inputs = x.dim(-1);
    cells = cs_prev.dim(1);
    RequireShape(cs_prev, {x.dim(-2), cells}, "cs_prev");
    RequireShape(h_prev, cs_prev.shape(), "h_prev");
    RequireShape(w, {inputs + cells, 4 * cells}, "w");
    RequireShape(b, {4 * cells}, "b");
    for (const Value& peephole : {wci, wcf, wco}) {
      RequireRank(peephole, 1, "a peephole's weights");
      if (has_peepholes) RequireShape(peephole, {cells}, "a peephole's weights");
    }
  }

  Value InputWeights() const { return SliceAxis(w, 0, 0, inputs); }
  Value StateWeights() const { return SliceAxis(w, 0, inputs, cells); }
  Value Rounded(const Value& state) const { return Cast(state, x.dtype()); }

  // Gate number `index` of the order i, c, f, o.
  Value Gate(const Value& gates, int index) const {
    const bool is_exchanged = layout == Layout::kIfco && (index == 1 || index == 2);
    return SliceAxis(gates, -1, (is_exchanged ? 3 - index : index) * cells, cells);
  }
  Value Peep(const Value& sum, const Value& state, const Value& weights) const {
    return has_peepholes ? sum + state * weights : sum;
  }

  Value x, cs_prev, h_prev, w, wci, wcf, wco, b;
  bool has_peepholes;
  Layout layout;
  int64_t inputs, cells;
};

// What a step computes, in the order of the ops' outputs. The gradients don't need `h`.
struct Activations {
  Value i, cs, f, o, ci, co, h;

  Values List() const { return {i, cs, f, o, ci, co, h}; }
};

Activations Activate(const OpCall& call, const Lstm& lstm, const Value& gates,
                     const Value& cs_prev) {
  const double forget_bias = lstm.layout == Layout::kIcfo ? call.FloatAttr("forget_bias") : 0;
  const double clip = call.FloatAttr("cell_clip");
  const Value i = Sigmoid(lstm.Peep(lstm.Gate(gates, 0), cs_prev, lstm.wci));
  const Value ci = Tanh(lstm.Gate(gates, 1));
  const Value f = Sigmoid(lstm.Peep(lstm.Gate(gates, 2) + forget_bias, cs_prev, lstm.wcf));
  Value cs = i * ci + f * cs_prev;
  if (clip > 0) cs = Clamp(cs, -clip, clip);
  const Value o = Sigmoid(lstm.Peep(lstm.Gate(gates, 3), cs, lstm.wco)), co = Tanh(cs);
  return {i, cs, f, o, ci, co, o * co};
}

struct StepGradients {
  Value gates, cs_prev;
};

// As on the CPU, clipping the cell doesn't stop its gradient.
StepGradients StepBack(const Lstm& lstm, const Activations& a, const Value& cs_prev,
                       const Value& cs_grad, const Value& h_grad) {
  const Value o = a.o * (1 - a.o) * h_grad * a.co;
  const Value cs = lstm.Peep((1 - a.co * a.co) * h_grad * a.o + cs_grad, o, lstm.wco);
  const Value ci = (1 - a.ci * a.ci) * cs * a.i;
  const Value f = a.f * (1 - a.f) * cs * cs_prev;
  const Value i = a.i * (1 - a.i) * cs * a.ci;
  return {Concat(lstm.layout == Layout::kIcfo ? Values{i, ci, f, o} : Values{i, f, ci, o}, -1),
          lstm.Peep(lstm.Peep(cs * a.f, i, lstm.wci), f, lstm.wcf)};
}

Values PeepholeGradients(const Lstm& lstm, const Value& gates_grad, const Value& cs_prev,
                         const Value& cs) {
  const auto gradient = [&](const Value& weights, int gate, const Value& state) {
    if (!lstm.has_peepholes) return Zeros(weights.shape(), weights.dtype());
    return Sum(lstm.Gate(gates_grad, gate) * state, AxisRange(0, state.rank() - 1));
  };
  return {gradient(lstm.wci, 0, cs_prev), gradient(lstm.wcf, 2, cs_prev),
          gradient(lstm.wco, 3, cs)};
}

// The forward op's outputs and their gradients, which all have one shape.
Values SavedInputs(const OpCall& call, const Lstm& lstm, int first) {
  const Values saved = call.Inputs(first, call.num_inputs() - first);
  for (const Value& value : saved) {
    RequireShape(value, WithDim(lstm.x.shape(), -1, lstm.cells), "each activation and gradient");
  }
  return saved;
}

Results Cell(OpCall& call) {
  const Lstm lstm(call, 0, 2, Layout::kIcfo);
  const Value gates = MatMul(Concat({lstm.x, lstm.h_prev}, 1), lstm.w) + lstm.b;
  return Activate(call, lstm, gates, lstm.cs_prev).List();
}

Results CellGrad(OpCall& call) {
  const Lstm lstm(call, 0, 2, Layout::kIcfo);
  const Values s = SavedInputs(call, lstm, 8);
  const auto [gates, cs_prev] =
      StepBack(lstm, {s[0], s[1], s[2], s[3], s[4], s[5], {}}, lstm.cs_prev, s[6], s[7]);
  const Values peepholes = PeepholeGradients(lstm, gates, lstm.cs_prev, s[1]);
  return {cs_prev, gates, peepholes[0], peepholes[1], peepholes[2]};
}

int64_t StepCount(OpCall& call, const Lstm& lstm) {
  const int64_t steps = ReadScalar(call, 0, "seq_len_max");
  Require(steps >= 0 && steps <= lstm.x.dim(0), "seq_len_max must be in [0, ", lstm.x.dim(0),
          "], but is ", steps);
  return steps;
}

Results Sequence(OpCall& call, Layout layout) {
  const Lstm lstm(call, 1, 3, layout);
  const int64_t steps = StepCount(call, lstm);
  if (steps == 0) return Values(7, Zeros(WithDim(lstm.x.shape(), -1, lstm.cells), lstm.x.dtype()));
  const Value from_inputs = MatMul(SliceAxis(lstm.x, 0, 0, steps), lstm.InputWeights()) + lstm.b;
  Value cs = Widen(lstm.cs_prev), h = lstm.h_prev;
  Values gates, cs_before;
  for (int64_t t = 0; t < steps; ++t) {
    gates.push_back(Materialize(Pick(from_inputs, 0, t) + MatMul(h, lstm.StateWeights())));
    cs_before.push_back(cs);
    const Activations step = Activate(call, lstm, gates.back(), cs);
    cs = Materialize(step.cs);
    h = Materialize(lstm.Rounded(step.h));
  }
  // Activating once more, for all steps together, stacks two sequences instead of seven.
  Values outputs = Activate(call, lstm, Stack(gates, 0), Stack(cs_before, 0)).List();
  for (Value& output : outputs) output = PadAxis(output, 0, 0, lstm.x.dim(0) - steps);
  return outputs;
}

Results SequenceGrad(OpCall& call, Layout layout) {
  const Lstm lstm(call, 1, 3, layout);
  const int64_t steps = StepCount(call, lstm), batch = lstm.x.dim(1);
  const Values saved = SavedInputs(call, lstm, 9);
  const auto used = [&](const Value& sequence) { return SliceAxis(sequence, 0, 0, steps); };
  const auto before = [&](const Value& initial, const Value& sequence) {
    return used(Concat({ExpandDims(initial, 0), sequence}, 0));
  };
  const Value cs_before = before(lstm.cs_prev, saved[1]), h_before = before(lstm.h_prev, saved[6]);

  Value cs_grad = Zeros(lstm.cs_prev.shape(), ComputeType(lstm.x.dtype())), h_grad = cs_grad;
  Values gates(steps);
  for (int64_t t = steps - 1; t >= 0; --t) {
    const auto at = [&](int index) { return Pick(saved[index], 0, t); };
    const StepGradients step =
        StepBack(lstm, {at(0), at(1), at(2), at(3), at(4), at(5), {}},
                 t == 0 ? lstm.cs_prev : Pick(saved[1], 0, t - 1), cs_grad + at(7), h_grad + at(8));
    gates[t] = Materialize(lstm.Rounded(step.gates));
    cs_grad = Materialize(step.cs_prev);
    h_grad = MatMul(gates[t], SwapAxes(lstm.StateWeights(), 0, 1));
  }

  const Value all = steps > 0 ? Stack(gates, 0) : Zeros({0, batch, 4 * lstm.cells}, lstm.x.dtype());
  const auto rows = [&](const Value& x) { return Reshape(x, {steps * batch, x.dim(-1)}); };
  const Value x_grad = MatMul(all, SwapAxes(lstm.InputWeights(), 0, 1));
  const Value w_grad =
      MatMul(SwapAxes(rows(Concat({used(lstm.x), h_before}, -1)), 0, 1), rows(all));
  const Values peepholes = PeepholeGradients(lstm, all, cs_before, used(saved[1]));
  return {PadAxis(x_grad, 0, 0, lstm.x.dim(0) - steps),
          cs_grad,
          h_grad,
          w_grad,
          peepholes[0],
          peepholes[1],
          peepholes[2],
          Sum(all, {0, 1})};
}

TF_OPENCL_REGISTER_OPS {
  Register("LSTMBlockCell", Cell);
  Register("LSTMBlockCellGrad", CellGrad);
  for (const Layout layout : {Layout::kIcfo, Layout::kIfco}) {
    const char* version = layout == Layout::kIfco ? "V2" : "";
    Register(StrCat("BlockLSTM", version), [=](OpCall& call) {
      return Sequence(call, layout);
    }).Host({"seq_len_max"});
    Register(StrCat("BlockLSTMGrad", version), [=](OpCall& call) {
      return SequenceGrad(call, layout);
    }).Host({"seq_len_max"});
  }
}

}  // namespace
}  // namespace tf_opencl::ops
