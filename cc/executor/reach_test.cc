// Skipping blocks of attention changes no result, so only the chains' tables show it.

#include <cmath>
#include <vector>

#include "cc/executor/plan.h"
#include "cc/executor/targets.h"
#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/passes/passes.h"
#include "cc/runtime/fixtures.h"

namespace tf_opencl::executor {
namespace {

using namespace ir;

// The first block and the end, for two heads of three blocks under a causal mask.
std::vector<int32_t> ReachOfCausalAttention(double last_value) {
  runtime::Device& device = *runtime::Devices().at(0);
  Graph graph;
  const Graph::Scope scope(graph);
  graph.BeginOp("test");
  const Dims shape = {2, 3 * ChainNode::kBlock, 16}, square = {shape[1], shape[1]};
  const Value position = Reshape(Iota({NumElements(shape)}, 0), shape);
  const Value x = Materialize(Cast(position % 3, DType::kFloat32));
  const Value values = Materialize(Select(position == x.size() - 1, last_value, x));
  const Value mask = Select(Iota(square, 1) <= Iota(square, 0), Literal(0, x.dtype()), -1e4);
  const Value logits = MatMul(x, SwapAxes(x, 1, 2)) + mask;
  const Value powers = Exp(logits - Max(logits, {2}, kKeepDims));
  const Value output = MatMul(powers / Sum(powers, {2}, kKeepDims), values);

  compiler::Target target = UnprobedTarget(device, /*allow_tf32=*/false);
  target.fused_attention = true;
  for (const Node* call : Ancestors(FuseAttention({output.node()}, target))) {
    const auto* chain = call->As<ChainNode>();
    if (!chain || !chain->reach) continue;
    const Nodes table = Rewrite({chain->reach}, [&](const Node* node) {
      const auto* placeholder = node->As<PlaceholderNode>();
      return placeholder ? call->operands[placeholder->number] : node;
    });
    const runtime::Allocation result(device.memory(), table[0]->bytes());
    Plan(device, {table, {}}, 0, target).Run({{result.buffer()}});
    return runtime::testing::Read(device, result.buffer(), table[0]->size);
  }
  return {};
}

TEST_CASE("attention skips masked blocks, except in a head with an infinity") {
  CHECK(ReachOfCausalAttention(INFINITY) ==
        std::vector<int32_t>{0, 1, 0, 2, 0, 3, 0, 3, 0, 3, 0, 3});
}

}  // namespace
}  // namespace tf_opencl::executor
