#include "cc/compiler/repetition.h"

#include "cc/compiler/compile.h"
#include "cc/ir/graph.h"
#include "cc/ir/in_place.h"
#include "cc/ir/loop.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;

ir::Computation StepOf(const Node* node, const FusedGraph& graph) {
  const ir::LoopNode& loop = *node->As<ir::LoopNode>();
  const auto input = [&](int number) {
    const Node* operand = node->operands[number];
    return ir::AddNode(ir::InputNode{1 + number, false, graph.IsAligned(operand)}, operand->dtype,
                       operand->size);
  };
  const ir::Nodes roots = ir::Rebuild(ir::FormulasOf(loop), [&](const Node* part) -> const Node* {
    const auto* placeholder = part->As<ir::PlaceholderNode>();
    if (!placeholder) return nullptr;
    if (placeholder->is_operand) return input(placeholder->number);
    return ir::AddNode(ir::InputNode{0, true, true}, part->dtype, 1);
  });
  ir::Computation step;
  for (size_t i = 0; i < roots.size(); ++i) {
    if (i >= loop.next.size()) {
      // Such a row may lie at an odd address, where only an element-wise store can be trusted.
      const bool is_odd = roots[i]->bytes() % ir::kVectorAlignment != 0;
      step.outputs.push_back(is_odd ? ir::PrivateCopy(roots[i]) : roots[i]);
    } else if (roots[i] != input(i)) {
      const Node* change = ir::AsChangeOf(input(i), roots[i]);
      step.updates.push_back({input(i), change ? change : roots[i]});
    }
  }
  return step;
}

}  // namespace

bool IsRepeated(const Group& group) {
  return group.HeadAs<ir::LoopNode>() && group.HeadAs<ir::LoopNode>()->rows == 0;
}

std::shared_ptr<const Repetition> CompileRepetition(const FusedGraph& graph, const Group& group,
                                                    const Target& target, const Observer& observer,
                                                    KernelCode& code) {
  const Node* node = group.head;
  const ir::LoopNode& loop = *node->As<ir::LoopNode>();
  const auto repetition = std::make_shared<Repetition>();
  repetition->steps = loop.steps;
  Target in_loop = target;
  in_loop.is_repeated = true;
  repetition->body = Compile(StepOf(node, graph), 1 + node->operands.size(), in_loop, observer);

  code.batchable = false;
  const auto pass = [&](const Node* tensor, bool written) {
    code.tensors.push_back({graph.HomeOf(tensor), tensor->bytes(), written});
  };
  for (size_t i = 0; i < node->operands.size(); ++i) {
    pass(node->operands[i], i < loop.next.size());
    repetition->strides.push_back(0);
  }
  int result = loop.next.size();
  for (const Node* row : loop.series) {
    pass(ir::ResultOf(node, result++), true);
    repetition->strides.push_back(row->bytes());
  }
  for (int64_t bytes : repetition->body.memory.blocks)
    pass(ir::AddNode(ir::ResultNode{result++}, ir::DType::kUint8, bytes, {node}), true);
  return repetition;
}

}  // namespace tf_opencl::compiler
