#include "cc/ops/recurrent/cudnn_layout.h"

#include "cc/ops/array/indexing.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops::cudnn {
namespace {

Cell CellOf(const std::string& mode) {
  if (mode == "lstm") return Cell::kLstm;
  if (mode == "gru") return Cell::kGru;
  return mode == "rnn_relu" ? Cell::kRelu : Cell::kTanh;
}

Network FromSizes(OpCall& call) {
  return {call, ReadScalar(call, 0, "num_layers"), ReadScalar(call, 1, "num_units"),
          ReadScalar(call, 2, "input_size")};
}

// The canonical form: a matrix for each gate and operand, and then a bias for each.
Values Canonical(const OpCall& call, const Network& network, const Value& params) {
  Values matrices, biases;
  const auto add_gates = [&](Values& list, const Value& x) {
    for (int64_t gate = 0; gate < network.gates; ++gate)
      list.push_back(SliceAxis(x, 0, gate * network.units, network.units));
  };
  for (const Weights& weights : network.Split(params)) {
    add_gates(matrices, weights.input);
    add_gates(matrices, weights.state);
    if (network.is_projected) matrices.push_back(weights.projection);
    add_gates(biases, weights.input_bias);
    add_gates(biases, weights.state_bias);
  }
  for (const auto& [list, name] :
       {std::pair(&matrices, "num_params_weights"), std::pair(&biases, "num_params_biases")}) {
    const int64_t count = call.IntAttr(call.HasAttr(name) ? name : "num_params");
    Require(count == static_cast<int64_t>(list->size()), name, " must be ", list->size(),
            " for this network, but is ", count);
  }
  matrices.insert(matrices.end(), biases.begin(), biases.end());
  return matrices;
}

Value ParamsSize(OpCall& call) {
  const int64_t count = FromSizes(call).NumParams();
  Require(call.OutputType(0) == DType::kInt64 || IndexType(count) == DType::kInt32, "the size ",
          count, " doesn't fit into int32");
  return IntConstant({count}, call.OutputType(0));
}

Values ParamsToCanonical(OpCall& call) { return Canonical(call, FromSizes(call), call.Input(3)); }

Value CanonicalToParams(OpCall& call) {
  const Network network = FromSizes(call);
  const Values like = Canonical(call, network, Zeros({network.NumParams()}, call.OutputType(0)));
  Values pieces;
  for (const Value& piece : like) {
    pieces.push_back(Flatten(call.Input(3 + pieces.size())));
    Require(pieces.back().size() == piece.size(), "input ", 2 + pieces.size(), " must have ",
            piece.size(), " elements, but has ", pieces.back().size());
  }
  return Concat(pieces, 0);
}

}  // namespace

int64_t NumDirections(const OpCall& call) {
  return call.StringAttr("direction") == "bidirectional" ? 2 : 1;
}

Network::Network(const OpCall& call, int64_t layers, int64_t units, int64_t inputs)
    : cell(CellOf(call.StringAttr("rnn_mode"))),
      gates(cell == Cell::kLstm  ? 4
            : cell == Cell::kGru ? 3
                                 : 1),
      directions(NumDirections(call)),
      layers(layers),
      units(units),
      inputs(inputs) {
  constexpr int64_t kMaxLayers = 1 << 12, kMaxSize = 1 << 22;
  const int64_t projected = call.HasAttr("num_proj") ? call.IntAttr("num_proj") : 0;
  Require(0 < layers && layers <= kMaxLayers && 0 < units && units <= kMaxSize && 0 < inputs &&
              inputs <= kMaxSize,
          "a network can't have ", layers, " layers of ", units, " units on ", inputs, " inputs");
  Require(projected == 0 || (cell == Cell::kLstm && 0 < projected && projected <= units),
          "num_proj must be 0, or for an LSTM at most its ", units, " units, but is ", projected);
  // cuDNN takes a projection of the same size for none.
  is_projected = projected != 0 && projected < units;
  width = is_projected ? projected : units;
  const std::string mode = call.StringAttr("input_mode");
  if (mode == "skip_input" || (mode == "auto_select" && inputs == units))
    Fail(Code::kUnimplemented, "a first layer without input weights (input_mode=", mode,
         ") is not supported on OpenCL devices");
}

int64_t Network::NumParams() const {
  const int64_t all_inputs = inputs + (layers - 1) * directions * width;
  const int64_t others = gates * (width + 2) + (is_projected ? width : 0);
  return directions * units * (gates * all_inputs + layers * others);
}

std::vector<Weights> Network::Split(const Value& params) const {
  RequireShape(params, {NumParams()}, "params");
  int64_t used = 0;
  const auto next = [&](const Dims& shape) {
    const Value piece = SliceAxis(params, 0, used, NumElements(shape));
    used += piece.size();
    return Reshape(piece, shape);
  };
  std::vector<Weights> all(layers * directions);
  for (int64_t i = 0; i < layers * directions; ++i) {
    all[i].input = next({gates * units, i < directions ? inputs : directions * width});
    all[i].state = next({gates * units, width});
    all[i].projection = next({is_projected ? width : 0, units});
  }
  for (Weights& weights : all) {
    weights.input_bias = next({gates * units});
    weights.state_bias = next({gates * units});
  }
  return all;
}

Value Network::Join(const std::vector<Weights>& all) {
  Values pieces;
  for (const Weights& w : all) pieces.insert(pieces.end(), {w.input, w.state, w.projection});
  for (const Weights& w : all) pieces.insert(pieces.end(), {w.input_bias, w.state_bias});
  for (Value& piece : pieces) piece = Flatten(Widen(piece));
  return Concat(pieces, 0);
}

TF_OPENCL_REGISTER_OPS {
  const std::initializer_list<const char*> sizes = {"num_layers", "num_units", "input_size"};
  Register("CudnnRNNParamsSize", ParamsSize).Host(sizes).Host({"params_size"});
  for (const std::string version : {"", "V2"}) {
    Register("CudnnRNNParamsToCanonical" + version, ParamsToCanonical).Host(sizes);
    Register("CudnnRNNCanonicalToParams" + version, CanonicalToParams).Host(sizes);
  }
}

}  // namespace tf_opencl::ops::cudnn
