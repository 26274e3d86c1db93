#include "cc/graph/dataflow.h"

#include <algorithm>
#include <functional>
#include <queue>

#include "cc/base/error.h"

namespace tf_opencl::graph {

Dataflow::Dataflow(const GraphDef& graph)
    : graph_(graph), inputs_(size()), consumers_(size()), frame_of_(size(), -1) {
  std::unordered_map<std::string, int> frame_numbers;
  for (int id = 0; id < size(); ++id) ids_[node(id).name] = id;
  for (int id = 0; id < size(); ++id) {
    if (Is(id, "Enter")) {
      const std::string name = node(id).Get("frame_name").String();
      frame_of_[id] = frame_numbers.try_emplace(name, frames_.size()).first->second;
      frames_.resize(frame_numbers.size());
      frames_[frame_of_[id]].enters.push_back(id);
    }
    for (const Edge& edge : node(id).inputs) {
      const auto source = ids_.find(edge.node);
      Require(source != ids_.end(), "the graph lacks the node ", edge.node);
      const int position =
          edge.is_control() ? Edge::kControl : static_cast<int>(inputs_[id].size());
      consumers_[source->second].push_back({id, position});
      inputs_[id].push_back({source->second, edge.output});
    }
  }
  Sort();
  AssignFrames();
}

// Keeps as close to the graph's own order as it can.
void Dataflow::Sort() {
  std::vector<int> waiting(size());
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  std::vector<size_t> entered(frames_.size());
  const auto release = [&](int id) {
    const int frame = frame_of_[id];
    if (frame < 0) {
      ready.push(id);
    } else if (++entered[frame] == frames_[frame].enters.size()) {
      for (int enter : frames_[frame].enters) ready.push(enter);
    }
  };
  for (int id = 0; id < size(); ++id) {
    for (const Link& input : inputs_[id]) waiting[id] += !IsBackEdge(input);
    if (waiting[id] == 0) release(id);
  }
  while (!ready.empty()) {
    const int id = order_.emplace_back(ready.top());
    ready.pop();
    if (IsBackEdge({id, 0})) continue;
    for (const Link& consumer : consumers_[id]) {
      if (--waiting[consumer.node] == 0) release(consumer.node);
    }
  }
  Require(static_cast<int>(order_.size()) == size(), "the graph has a cycle");
}

void Dataflow::AssignFrames() {
  for (int id : order_) {
    int outer = -1;
    for (const Link& input : inputs_[id]) {
      if (IsBackEdge(input)) continue;
      const int frame = frame_of_[input.node];
      outer = frame >= 0 && Is(input.node, "Exit") ? frames_[frame].parent : frame;
    }
    (Is(id, "Enter") ? frames_[frame_of_[id]].parent : frame_of_[id]) = outer;
    if (frame_of_[id] >= 0) frames_[frame_of_[id]].nodes.push_back(id);
  }
}

bool Dataflow::IsControlFlow(int id) const {
  for (const char* op : {"Enter", "Merge", "Switch", "LoopCond", "NextIteration", "Exit"}) {
    if (Is(id, op)) return true;
  }
  return false;
}

bool Dataflow::Is(int id, std::string_view op) const {
  const std::string_view own = node(id).op;
  return own == op || (StartsWith(own, "Ref") && own.substr(3) == op);
}

bool Dataflow::HasBrokenLoop() const {
  for (int id = 0; id < size(); ++id) {
    for (const Link& input : inputs_[id]) {
      if (IsBackEdge(input) && !Is(id, "Merge")) return true;
    }
  }
  return false;
}

bool Dataflow::IsLoopMerge(int id) const {
  return Is(id, "Merge") && std::any_of(inputs_[id].begin(), inputs_[id].end(),
                                        [&](const Link& input) { return IsBackEdge(input); });
}

Dataflow::Link Dataflow::Origin(Link tensor) const {
  // Any other value may change in a loop.
  const auto is_handle = [&](int id) { return node(id).Get("T").Type() == ir::DType::kResource; };
  for (;;) {
    const int id = tensor.node;
    const bool passes_on = Is(id, "Identity") || Is(id, "Switch") || Is(id, "Enter") ||
                           Is(id, "_SwitchN") || (Is(id, "Exit") && is_handle(id)) ||
                           IsLoopMerge(id);
    const auto input = std::find_if(inputs_[id].begin(), inputs_[id].end(),
                                    [&](const Link& link) { return !IsBackEdge(link); });
    if (!passes_on || input == inputs_[id].end()) return tensor;
    tensor = *input;
  }
}

}  // namespace tf_opencl::graph
