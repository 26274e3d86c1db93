#include "cc/graph/loops.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "cc/graph/offsets.h"
#include "cc/graph/trip_count.h"

namespace tf_opencl::graph {
namespace {

// Compiling takes time and memory for each step.
constexpr int64_t kMaxUnrolledSteps = 512;
// Only sizes show for sure whether steps are alike. A long body without lists is seldom a recurrent
// cell, gains little from being recorded, and would cost much if it had to be unrolled after all.
constexpr size_t kMaxPlainNodes = 400;

// On one device, and without conditions.
bool IsPlain(const Dataflow& flow, const std::vector<int>& nodes) {
  const auto is_plain = [&](int id) {
    const std::string& op = flow.node(id).op;
    const auto& inputs = flow.inputs(id);
    return flow.node(id).device == flow.node(nodes[0]).device &&
           (op != "Merge" || flow.IsLoopMerge(id)) &&
           (op != "Switch" || (inputs.size() >= 2 && flow.Is(inputs[1].node, "LoopCond")));
  };
  const auto is_exit = [&](int id) { return flow.node(id).op == "Exit"; };
  return std::all_of(nodes.begin(), nodes.end(), is_plain) &&
         std::any_of(nodes.begin(), nodes.end(), is_exit);
}

// Whether a carried tensor is made by joining or padding, as one that grows is.
bool MayGrow(const Dataflow& flow, int id) {
  for (const char* op : {"ConcatV2", "Pad", "PadV2"}) {
    if (flow.Is(id, op)) return true;
  }
  const auto& inputs = flow.inputs(id);
  return (flow.Is(id, "NextIteration") || flow.Is(id, "Identity") || flow.Is(id, "Pack")) &&
         std::any_of(inputs.begin(), inputs.end(), [&](const Dataflow::Link& input) {
           return !input.is_control() && MayGrow(flow, input.node);
         });
}

// Whether some op needs a plan for each value of something that the steps count.
bool HasChangingArgument(const Dataflow& flow, const Support& support, int frame) {
  std::vector<int> pending;
  for (int id : flow.frames()[frame].nodes) {
    if (flow.IsLoopMerge(id) && !PassesThrough(flow, id)) pending.push_back(id);
  }
  for (std::set<int> seen; !pending.empty();) {
    const int id = pending.back();
    pending.pop_back();
    if (!seen.insert(id).second) continue;
    for (const auto& [reader, input] : flow.consumers(id)) {
      const auto& op = support.ops[reader];
      if (input == Edge::kControl || !op || op->spec->shape_only || flow.Is(reader, "Exit") ||
          IsListOp(flow.node(reader)) || (flow.Is(reader, "Switch") && input == 1)) {
        continue;
      }
      if (op->signature.inputs.at(input).is_read && !IsMereOffset(flow, support, reader, input))
        return true;
      pending.push_back(reader);
    }
  }
  return false;
}

}  // namespace

std::vector<int> WithInnerLoops(const Dataflow& flow, int frame) {
  std::vector<int> nodes;
  std::set<int> inner;
  for (int id : flow.order()) {
    const int own = flow.frame(id);
    if (own == frame) nodes.push_back(id);
    if (own < 0 || flow.frames()[own].parent != frame || !inner.insert(own).second) continue;
    for (int member : InLoopOrder(flow, own)) nodes.push_back(member);
  }
  return nodes;
}

std::vector<int> InLoopOrder(const Dataflow& flow, int frame) {
  enum Stage { kEnter, kMerge, kHead, kCondition, kSwitch, kBody, kNext, kExit };
  const std::map<std::string, Stage> fixed = {{"Enter", kEnter},        {"Merge", kMerge},
                                              {"LoopCond", kCondition}, {"Switch", kSwitch},
                                              {"NextIteration", kNext}, {"Exit", kExit}};
  std::vector<int> nodes = WithInnerLoops(flow, frame);
  std::map<int, Stage> stages;
  const auto follows_condition = [&](int id) {
    const auto& inputs = flow.inputs(id);
    return std::any_of(inputs.begin(), inputs.end(), [&](const Dataflow::Link& input) {
      return stages.count(input.node) && stages[input.node] > kHead;
    });
  };
  for (int id : nodes) {
    // A loop within stays in one piece.
    int own = flow.frame(id);
    while (own != frame && flow.frames()[own].parent != frame) own = flow.frames()[own].parent;
    const std::vector<int>& enters = flow.frames()[own].enters;
    if (own != frame) {
      stages[id] = std::any_of(enters.begin(), enters.end(), follows_condition) ? kBody : kHead;
    } else if (const auto entry = fixed.find(flow.node(id).op); entry != fixed.end()) {
      stages[id] = entry->second;
    } else {
      stages[id] = follows_condition(id) ? kBody : kHead;
    }
  }
  std::stable_sort(nodes.begin(), nodes.end(), [&](int a, int b) { return stages[a] < stages[b]; });
  return nodes;
}

GraphDef GatherLoops(const Dataflow& flow, const std::string& device_type) {
  const auto may_move = [&](int id) {
    const NodeDef& node = flow.node(id);
    if (StartsWith(node.op, "Ref") ||
        !(flow.IsControlFlow(id) || node.op == "Identity" || node.op == "Const")) {
      return false;
    }
    const Attribute* type = node.Find(node.op == "Const" ? "dtype" : "T");
    using ir::DType;
    return !type || (ops::kIndices | DType::kFloat32 | DType::kBool).Contains(type->Type());
  };
  GraphDef graph;
  for (int id = 0; id < flow.size(); ++id) graph.nodes.push_back(flow.node(id));
  for (const Dataflow::Frame& frame : flow.frames()) {
    std::set<std::string> devices;
    for (int id : frame.nodes) {
      if (!may_move(id)) devices.insert(flow.node(id).device);
    }
    if (devices.size() != 1 || !IsPlacedOn(*devices.begin(), device_type)) continue;
    for (int id : frame.nodes) {
      if (std::exchange(graph.nodes[id].device, *devices.begin()) != *devices.begin())
        graph.nodes[id].attributes.erase("_class");
    }
  }
  return graph;
}

bool IsListOp(const NodeDef& node) { return node.op.find("TensorList") != std::string::npos; }

bool IsProduct(const NodeDef& node) {
  return node.op.find("MatMul") != std::string::npos || node.op.find("Conv") != std::string::npos ||
         node.op == "Einsum";
}

bool IsNumberOfSteps(const Dataflow& flow, int id, int input) {
  if (flow.Is(id, "TensorListReserve")) return input == 1;
  if (!flow.Is(id, "LoopCond") || flow.frame(id) < 0) return false;
  const std::vector<int>& nodes = flow.frames()[flow.frame(id)].nodes;
  return std::any_of(nodes.begin(), nodes.end(), [&](int n) { return IsListOp(flow.node(n)); }) &&
         HangsOnCounters(flow, id);
}

bool IsWorthRecording(const Dataflow& flow, const Support& support, int loop_condition) {
  const int frame = flow.frame(loop_condition);
  const std::vector<int>& nodes = flow.frames()[frame].nodes;
  if (!IsPlain(flow, nodes) || !IsCounted(flow, loop_condition)) return false;
  const auto has = [&](bool (*test)(const NodeDef&)) {
    return std::any_of(nodes.begin(), nodes.end(), [&](int id) { return test(flow.node(id)); });
  };
  const std::optional<int64_t> steps = MostSteps(flow, loop_condition);
  const bool may_unroll = has(IsListOp) && steps && *steps <= kMaxUnrolledSteps;
  const auto is_inner = [&](const Dataflow::Frame& other) { return other.parent == frame; };
  if (std::any_of(flow.frames().begin(), flow.frames().end(), is_inner)) return may_unroll;
  if (may_unroll && has(IsProduct)) return true;
  const auto grows = [&](int id) { return flow.Is(id, "NextIteration") && MayGrow(flow, id); };
  return (has(IsListOp) || nodes.size() <= kMaxPlainNodes) &&
         std::none_of(nodes.begin(), nodes.end(), grows) &&
         !HasChangingArgument(flow, support, frame);
}

}  // namespace tf_opencl::graph
