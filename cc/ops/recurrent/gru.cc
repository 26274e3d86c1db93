// The fused GRU cell: r is the reset gate, u the update gate and c the candidate state.

#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

struct Gru {
  explicit Gru(const OpCall& call)
      : x(call.Input(0)),
        h_prev(call.Input(1)),
        w_ru(call.Input(2)),
        w_c(call.Input(3)),
        b_ru(call.Input(4)),
        b_c(call.Input(5)) {
    RequireRank(x, 2, "x");
    RequireRank(h_prev, 2, "h_prev");
    inputs = x.dim(1);
    cells = h_prev.dim(1);
    RequireShape(h_prev, {x.dim(0), cells}, "h_prev");
    RequireShape(w_ru, {inputs + cells, 2 * cells}, "w_ru");
    RequireShape(w_c, {inputs + cells, cells}, "w_c");
    RequireShape(b_ru, {2 * cells}, "b_ru");
    RequireShape(b_c, {cells}, "b_c");
  }

  Value x, h_prev, w_ru, w_c, b_ru, b_c;
  int64_t inputs, cells;
};

Results Cell(OpCall& call) {
  const Gru gru(call);
  const Value gates = Sigmoid(MatMul(Concat({gru.x, gru.h_prev}, 1), gru.w_ru) + gru.b_ru);
  const Value r = SliceAxis(gates, 1, 0, gru.cells), u = SliceAxis(gates, 1, gru.cells, gru.cells);
  const Value c = Tanh(MatMul(Concat({gru.x, gru.h_prev * r}, 1), gru.w_c) + gru.b_c);
  return {r, u, c, u * (gru.h_prev - c) + c};
}

Results CellGrad(OpCall& call) {
  const Gru gru(call);
  for (const Value& saved : call.Inputs(6, 4)) {
    RequireShape(saved, gru.h_prev.shape(), "each of r, u, c and d_h");
  }
  const Value r = call.Input(6), u = call.Input(7), c = call.Input(8), h_grad = call.Input(9);
  const auto state_part = [&](const Value& x) { return SliceAxis(x, 1, gru.inputs, gru.cells); };

  const Value c_grad = h_grad * (1 - u) * (1 - c * c);
  const Value through_c = MatMul(c_grad, SwapAxes(gru.w_c, 0, 1));
  const Value r_grad = state_part(through_c) * gru.h_prev * r * (1 - r);
  const Value gates_grad = Concat({r_grad, h_grad * (gru.h_prev - c) * u * (1 - u)}, 1);
  const Value through_gates = MatMul(gates_grad, SwapAxes(gru.w_ru, 0, 1));
  return {SliceAxis(through_c + through_gates, 1, 0, gru.inputs),
          state_part(through_gates) + state_part(through_c) * r + h_grad * u, c_grad, gates_grad};
}

TF_OPENCL_REGISTER_OPS {
  Register("GRUBlockCell", Cell);
  Register("GRUBlockCellGrad", CellGrad);
}

}  // namespace
}  // namespace tf_opencl::ops
