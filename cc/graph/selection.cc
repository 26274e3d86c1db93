#include "cc/graph/selection.h"

#include <algorithm>

#include "cc/graph/loops.h"
#include "cc/graph/offsets.h"
#include "cc/graph/trip_count.h"

namespace tf_opencl::graph {
namespace {

using ir::DType;

bool HasOutput(const SupportedOp& op, bool (*test)(DType)) {
  return std::any_of(op.signature.outputs.begin(), op.signature.outputs.end(),
                     [&](const Port& port) { return test(port.dtype); });
}

// A user's kernel may rely on its condition to stay within its tensors, or to end.
bool MustBeTaken(const NodeDef& node) {
  return IsProduct(node) || IsListOp(node) || node.op == "OpenclRoutine";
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
      conditionals_(FindConditionals(flow)),
      predicates_of_(flow.size()),
      absorbed_{std::vector<bool>(flow.frames().size()), {}} {
  for (int id : flow.order()) {
    if (flow.Is(id, "LoopCond") && flow.frame(id) >= 0)
      absorbed_.loops[flow.frame(id)] = IsWorthRecording(flow, support, id);
  }
  for (size_t frame = 0; frame < flow.frames().size(); ++frame) {
    for (int own = frame; !absorbed_.loops[frame] && own >= 0; own = flow.frames()[own].parent)
      absorbed_.loops[own] = false;
  }

  // Both branches of an absorbed condition may be computed. Whether that is cheap depends on sizes,
  // which the executor weighs; a product hardly ever is.
  for (const auto& [predicate, region] : conditionals_) {
    if (std::any_of(region.begin(), region.end(),
                    [&](int id) { return MustBeTaken(flow.node(id)); }))
      continue;
    absorbed_.predicates.insert(predicate);
    for (int id : region) predicates_of_[id].push_back(predicate);
  }

  std::vector<int> dropped;
  for (int id = 0; id < flow.size(); ++id) {
    const auto& op = support.ops[id];
    if (!op || (IsPartOfFlow(id) && !IsInAbsorbedFlow(id))) {
      dropped.push_back(id);
    } else if (flow.IsControlFlow(id) ? flow.Is(id, "Merge") && !flow.IsLoopMerge(id)
                                      : !flow.Is(id, "Const") && HasOutput(*op, ir::IsFloat)) {
      MarkVarying(id, dropped);  // The host neither picks a branch nor computes with floats.
    }
  }
  Drop(std::move(dropped));
}

// Such a node makes sense only together with the rest of its loop or condition.
bool Selection::IsPartOfFlow(int id) const {
  return flow_.IsControlFlow(id) ||
         (support_.ops[id] &&
          HasOutput(*support_.ops[id], [](DType dtype) { return dtype == DType::kResource; }));
}

int Selection::AbsorbedPredicates(int id) const {
  return std::count_if(
      predicates_of_[id].begin(), predicates_of_[id].end(),
      [&](const Dataflow::Link& predicate) { return absorbed_.predicates.count(predicate); });
}

bool Selection::IsInAbsorbedFlow(int id) const {
  return (flow_.frame(id) >= 0 && absorbed_.loops[flow_.frame(id)]) || AbsorbedPredicates(id) > 0;
}

// A Merge ends one of its conditions.
bool Selection::IsConditional(int id) const {
  return AbsorbedPredicates(id) > int{flow_.Is(id, "Merge")};
}

void Selection::Release(const std::vector<int>& region, std::vector<int>& dropped) const {
  for (int id : region) {
    if (IsPartOfFlow(id)) dropped.push_back(id);
  }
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
      if (IsNumberOfSteps(flow_, consumer.node, consumer.index)) continue;
      const Port* port = InputPort(support_, consumer.node, consumer.index);
      const bool is_read = port && port->is_read;
      const bool is_offset =
          is_read && IsMereOffset(flow_, support_, consumer.node, consumer.index);
      if ((is_read && !is_offset) || flow_.Is(consumer.node, "LoopCond"))
        dropped.push_back(consumer.node);
      // The offsets of a recorded loop are checked once, for all of its steps.
      if (const int frame = flow_.frame(consumer.node); is_offset && frame >= 0)
        dropped.push_back(flow_.frames()[frame].enters[0]);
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
                           flow_.Is(id, "Enter") ||
                           (op && (!flow_.Is(id, "Merge") || PassesThrough(flow_, id)));
    if (!is_steady) MarkVarying(id, nodes);

    for (const Dataflow::Link& consumer : flow_.consumers(id)) {
      // TensorFlow folds constants once more after this pass. Unless it finds the Identity nodes
      // behind the Switch that opens a condition, it makes a cycle there and runs the wrong branch.
      const bool is_pivot = flow_.Is(id, "Switch") && flow_.Is(consumer.node, "Identity") && op &&
                            op->signature.inputs[0].dtype == DType::kBool;
      if (is_pivot || TakesList(support_, consumer.node, consumer.index))
        nodes.push_back(consumer.node);
    }
    for (const Dataflow::Link& input : flow_.inputs(id)) {
      const auto& producer = support_.ops[input.node];
      if (producer && !input.is_control() &&
          producer->signature.outputs.at(input.index).dtype == DType::kVariant) {
        nodes.push_back(input.node);
      }
    }
    for (int frame = flow_.frame(id); frame >= 0 && absorbed_.loops[frame];
         frame = flow_.frames()[frame].parent) {
      absorbed_.loops[frame] = false;
      Release(flow_.frames()[frame].nodes, nodes);
    }
    for (const Dataflow::Link& predicate : predicates_of_[id]) {
      if (absorbed_.predicates.erase(predicate)) Release(conditionals_.at(predicate), nodes);
    }
  }
}

}  // namespace tf_opencl::graph
