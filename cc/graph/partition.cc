#include "cc/graph/partition.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "cc/graph/liveness.h"
#include "cc/graph/selection.h"

namespace tf_opencl::graph {
namespace {

using Clusters = std::vector<std::vector<int>>;

// A loop's nodes in the order in which one iteration runs them.
std::vector<int> InLoopOrder(const Dataflow& flow, std::vector<int> nodes) {
  enum Stage { kEnter, kMerge, kHead, kCondition, kSwitch, kBody, kNext, kExit };
  const std::map<std::string, Stage> fixed = {{"Enter", kEnter},        {"Merge", kMerge},
                                              {"LoopCond", kCondition}, {"Switch", kSwitch},
                                              {"NextIteration", kNext}, {"Exit", kExit}};
  std::map<int, Stage> stages;
  for (int id : nodes) {
    const auto entry = fixed.find(flow.node(id).op);
    Stage stage = kHead;
    for (const Dataflow::Link& input : flow.inputs(id)) {
      if (stages.count(input.node) && stages[input.node] > kHead) stage = kBody;
    }
    stages[id] = entry == fixed.end() ? stage : entry->second;
  }
  std::stable_sort(nodes.begin(), nodes.end(), [&](int a, int b) { return stages[a] < stages[b]; });
  return nodes;
}

// A node's level counts how often a path to it has left a cluster. Nodes of one level can be
// merged, since a path that leaves them never comes back to that level.
Clusters ByLevel(const Dataflow& flow, const Selection& selection) {
  const std::vector<int> liveness = LivenessClasses(flow, selection.absorbed());
  std::vector<int> levels(flow.size(), -1);
  const auto level_of = [&](int id) {
    int level = 0;
    for (const Dataflow::Link& input : flow.inputs(id)) {
      if (flow.IsBackEdge(input)) continue;
      const bool stays = selection.Contains(id) && liveness[id] == liveness[input.node] &&
                         flow.node(id).device == flow.node(input.node).device;
      level = std::max(level, levels[input.node] + (selection.Contains(input.node) && !stays));
    }
    return level;
  };

  std::map<std::tuple<int, int, std::string_view>, std::vector<int>> clusters;
  for (int id : flow.order()) {
    if (levels[id] >= 0) continue;
    std::vector<int> unit = {id};
    int level = level_of(id);
    if (const int frame = flow.frame(id); frame >= 0 && selection.absorbed().loops[frame]) {
      for (int enter : flow.frames()[frame].enters) level = std::max(level, level_of(enter));
      unit = InLoopOrder(flow, flow.frames()[frame].nodes);
    }
    for (int member : unit) {
      levels[member] = level;
      if (selection.Contains(id))
        clusters[{level, liveness[id], flow.node(id).device}].push_back(member);
    }
  }
  Clusters list;
  for (auto& [key, nodes] : clusters) list.push_back(std::move(nodes));
  return list;
}

// The nodes that hand a list, or a tensor that may be dead, to another cluster.
std::vector<int> FindStrays(const Dataflow& flow, const Support& support,
                            const Selection& selection, const Clusters& clusters) {
  std::vector<int> strays;
  for (const std::vector<int>& nodes : clusters) {
    const std::set<int> inside(nodes.begin(), nodes.end());
    for (int id : nodes) {
      for (const Dataflow::Link& consumer : flow.consumers(id)) {
        const bool must_stay =
            selection.IsConditional(id) || TakesList(support, consumer.node, consumer.index);
        if (must_stay && !inside.count(consumer.node)) strays.push_back(id);
      }
    }
  }
  return strays;
}

// A cluster locks its variables, and makes TensorFlow copy one whose tensor is shared. So one that
// it only reads is better read outside.
void RemoveMereReads(const Dataflow& flow, const Support& support, std::vector<int>& nodes) {
  const std::set<int> inside(nodes.begin(), nodes.end());
  std::set<Dataflow::Link> needed;
  const auto can_leave = [&](int id) {
    return flow.Is(id, "ReadVariableOp") &&
           std::none_of(flow.inputs(id).begin(), flow.inputs(id).end(),
                        [&](const Dataflow::Link& input) { return inside.count(input.node); });
  };
  for (int id : nodes) {
    const std::vector<Port>& ports = support.ops[id]->signature.inputs;
    for (size_t i = 0; i < ports.size(); ++i) {
      if (ports[i].dtype == ir::DType::kResource && !can_leave(id))
        needed.insert(flow.Origin(flow.inputs(id)[i]));
    }
  }
  const auto leaves = [&](int id) {
    return can_leave(id) && !needed.count(flow.Origin(flow.inputs(id)[0]));
  };
  nodes.erase(std::remove_if(nodes.begin(), nodes.end(), leaves), nodes.end());
}

}  // namespace

Clusters Partition(const Dataflow& flow, const Support& support) {
  Selection selection(flow, support);
  Clusters clusters = ByLevel(flow, selection);
  for (std::vector<int> stray; !(stray = FindStrays(flow, support, selection, clusters)).empty();) {
    selection.Drop(std::move(stray));
    clusters = ByLevel(flow, selection);
  }

  Clusters worthwhile;
  for (std::vector<int>& nodes : clusters) {
    const auto computes = [&](int id) { return !support.ops[id]->spec->in_clusters_only; };
    if (std::count_if(nodes.begin(), nodes.end(), computes) < 2) continue;
    RemoveMereReads(flow, support, nodes);
    worthwhile.push_back(std::move(nodes));
  }
  return worthwhile;
}

}  // namespace tf_opencl::graph
