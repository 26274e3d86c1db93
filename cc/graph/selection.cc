#include "cc/graph/selection.h"

#include <algorithm>

#include "cc/ir/element.h"

namespace tf_opencl::graph {
namespace {

using ir::DType;

// Compiling takes time and memory for each step.
constexpr int64_t kMaxUnrolledSteps = 512;

bool HasOutput(const SupportedOp& op, bool (*test)(DType)) {
  return std::any_of(op.signature.outputs.begin(), op.signature.outputs.end(),
                     [&](const Port& port) { return test(port.dtype); });
}

const Port* InputPort(const Support& support, int id, int input) {
  const auto& op = support.ops[id];
  const bool exists = op && input >= 0 && input < static_cast<int>(op->signature.inputs.size());
  return exists ? &op->signature.inputs[input] : nullptr;
}

}  // namespace

bool TakesList(const Support& support, int id, int input) {
  const Port* port = InputPort(support, id, input);
  return port && port->dtype == DType::kVariant;
}

Selection::Selection(const Dataflow& flow, const Support& support)
    : flow_(flow),
      support_(support),
      selected_(flow.size(), true),
      varies_(flow.size()),
      unrolled_(flow.frames().size()) {
  for (int id : flow.order()) {
    if (flow.Is(id, "LoopCond") && flow.frame(id) >= 0) {
      unrolled_[flow.frame(id)] = HasShortBound(id) && IsWorthUnrolling(flow.frame(id));
    }
  }
  for (const Dataflow::Frame& frame : flow.frames()) {
    if (frame.parent >= 0) unrolled_[frame.parent] = false;
  }

  std::vector<int> dropped;
  for (int id = 0; id < flow.size(); ++id) {
    const auto& op = support.ops[id];
    if (!op || (NeedsItsLoop(id) && (flow.frame(id) < 0 || !unrolled_[flow.frame(id)]))) {
      dropped.push_back(id);
    } else if (flow.node(id).op != "Const" && HasOutput(*op, ir::IsFloat) &&
               !flow.IsControlFlow(id)) {
      MarkVarying(id, dropped);  // The host doesn't compute with floats.
    }
  }
  Drop(std::move(dropped));
}

// True of recurrent layers: a plain loop that walks lists, with a product in each step.
bool Selection::IsWorthUnrolling(int frame) const {
  bool has_list = false, has_product = false, has_exit = false;
  const std::vector<int>& nodes = flow_.frames()[frame].nodes;
  for (int id : nodes) {
    const std::string& op = flow_.node(id).op;
    const auto& inputs = flow_.inputs(id);
    if (flow_.node(id).device != flow_.node(nodes[0]).device) return false;
    if (op == "Merge" && !flow_.IsLoopMerge(id)) return false;
    if (op == "Switch" && (inputs.size() < 2 || !flow_.Is(inputs[1].node, "LoopCond")))
      return false;
    has_list |= StartsWith(op, "TensorList");
    has_product |=
        op.find("MatMul") != std::string::npos || op == "Einsum" || StartsWith(op, "Conv");
    has_exit |= op == "Exit";
  }
  return has_list && has_product && has_exit;
}

// Whether the condition is, or implies, "counter < n" with a small n, or with the counter of a
// loop that is unrolled, as in a gradient.
bool Selection::HasShortBound(int condition) const {
  const std::string& op = flow_.node(condition).op;
  const auto& inputs = flow_.inputs(condition);
  if (op == "LoopCond" || op == "Identity" || op == "LogicalAnd") {
    return std::any_of(inputs.begin(), inputs.end(), [&](const Dataflow::Link& input) {
      return !input.is_control() && HasShortBound(input.node);
    });
  }
  if (op != "Less" || inputs.size() < 2) return false;
  const int limit = flow_.Origin(inputs[1]).node;
  if (flow_.Is(limit, "Exit")) return flow_.frame(limit) >= 0 && unrolled_[flow_.frame(limit)];
  if (!flow_.Is(limit, "Const")) return false;
  const HostTensor steps = flow_.node(limit).Get("value").Tensor();
  return steps.dtype == DType::kInt32 &&
         static_cast<uint64_t>(ir::DecodeInt(steps.bytes.data(), steps.dtype)) <= kMaxUnrolledSteps;
}

bool Selection::NeedsItsLoop(int id) const {
  return flow_.IsControlFlow(id) ||
         (support_.ops[id] &&
          HasOutput(*support_.ops[id], [](DType dtype) { return dtype == DType::kResource; }));
}

void Selection::MarkVarying(int first, std::vector<int>& dropped) {
  for (std::vector<int> pending = {first}; !pending.empty();) {
    const int id = pending.back();
    pending.pop_back();
    if (varies_[id]) continue;
    varies_[id] = true;
    for (const Dataflow::Link& consumer : flow_.consumers(id)) {
      const auto& op = support_.ops[consumer.node];
      const bool is_predicate = flow_.Is(consumer.node, "Switch") && consumer.index == 1;
      if (consumer.is_control() || is_predicate || (op && op->spec->shape_only)) continue;
      const Port* port = InputPort(support_, consumer.node, consumer.index);
      if ((port && port->is_read) || flow_.Is(consumer.node, "LoopCond"))
        dropped.push_back(consumer.node);
      pending.push_back(consumer.node);
    }
  }
}

void Selection::Drop(std::vector<int> nodes) {
  while (!nodes.empty()) {
    const int id = nodes.back();
    nodes.pop_back();
    if (!selected_[id]) continue;
    selected_[id] = false;

    // What passes through a branch or into a loop stays as steady as it was.
    const auto& op = support_.ops[id];
    const bool is_steady = support_.is_free_constant[id] || flow_.Is(id, "Switch") ||
                           flow_.Is(id, "Enter") || (op && !flow_.Is(id, "Merge"));
    if (!is_steady) MarkVarying(id, nodes);

    for (const Dataflow::Link& consumer : flow_.consumers(id)) {
      if (TakesList(support_, consumer.node, consumer.index)) nodes.push_back(consumer.node);
    }
    for (const Dataflow::Link& input : flow_.inputs(id)) {
      const auto& producer = support_.ops[input.node];
      if (producer && !input.is_control() &&
          producer->signature.outputs.at(input.index).dtype == DType::kVariant) {
        nodes.push_back(input.node);
      }
    }
    if (const int frame = flow_.frame(id); frame >= 0 && unrolled_[frame]) {
      unrolled_[frame] = false;
      for (int member : flow_.frames()[frame].nodes) {
        if (NeedsItsLoop(member)) nodes.push_back(member);
      }
    }
  }
}

}  // namespace tf_opencl::graph
