#include "cc/graph/partition.h"

#include <algorithm>
#include <climits>
#include <map>
#include <set>
#include <tuple>

#include "cc/graph/liveness.h"
#include "cc/graph/loops.h"
#include "cc/graph/selection.h"

namespace tf_opencl::graph {
namespace {

using Clusters = std::vector<std::vector<int>>;

// A node's level counts how often a path to it has left a cluster. Nodes of one level can be
// merged, since a path that leaves them never comes back to that level.
class Levels {
 public:
  Levels(const Dataflow& flow, const Selection& selection)
      : flow_(flow),
        selection_(selection),
        liveness_(LivenessClasses(flow, selection.absorbed())),
        levels_(flow.size(), -1) {
    for (int id : flow.order()) {
      if (levels_[id] < 0) Place(id);
    }
    for (int id : order_) {
      if (selection.Contains(id) && flow.Is(id, "ReadVariableOp") && flow.frame(id) < 0) Delay(id);
    }
  }

  Clusters Group() const {
    std::map<std::tuple<int, int, std::string_view>, std::vector<int>> by_key;
    for (int id : order_) {
      if (selection_.Contains(id))
        by_key[{levels_[id], liveness_[id], flow_.node(id).device}].push_back(id);
    }
    Clusters clusters;
    for (auto& [key, nodes] : by_key) clusters.push_back(std::move(nodes));
    return clusters;
  }

 private:
  // 1 if an edge between the two leaves a cluster.
  int Step(int from, int to) const {
    const bool stays = selection_.Contains(to) && liveness_[to] == liveness_[from] &&
                       flow_.node(to).device == flow_.node(from).device;
    return selection_.Contains(from) && !stays;
  }

  int Earliest(int id) const {
    int level = 0;
    for (const Dataflow::Link& input : flow_.inputs(id)) {
      if (!flow_.IsBackEdge(input))
        level = std::max(level, levels_[input.node] + Step(input.node, id));
    }
    return level;
  }

  void Place(int id) {
    std::vector<int> unit = {id};
    int level = Earliest(id);
    if (const int frame = flow_.frame(id); frame >= 0 && selection_.absorbed().loops[frame]) {
      for (int enter : flow_.frames()[frame].enters) level = std::max(level, Earliest(enter));
      unit = InLoopOrder(flow_, frame);
    }
    for (int member : unit) levels_[member] = level;
    order_.insert(order_.end(), unit.begin(), unit.end());
  }

  // A value that is read early would still be held when the variable is written, and cost a copy.
  void Delay(int id) {
    int latest = INT_MAX;
    for (const Dataflow::Link& consumer : flow_.consumers(id)) {
      latest = std::min(latest, levels_[consumer.node] - Step(id, consumer.node));
    }
    if (latest != INT_MAX) levels_[id] = latest;
  }

  const Dataflow& flow_;
  const Selection& selection_;
  const std::vector<int> liveness_;
  std::vector<int> levels_;
  std::vector<int> order_;
};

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

// A cluster locks its variables, which would keep other threads from reading them. So one that it
// only reads is better read outside, where that is possible.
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
  Clusters clusters = Levels(flow, selection).Group();
  for (std::vector<int> stray; !(stray = FindStrays(flow, support, selection, clusters)).empty();) {
    selection.Drop(std::move(stray));
    clusters = Levels(flow, selection).Group();
  }

  Clusters worthwhile;
  for (std::vector<int>& nodes : clusters) {
    const auto computes = [&](int id) { return !support.ops[id]->spec->in_clusters_only; };
    const auto fills = [&](int id) { return StartsLargeLoopValue(flow, id); };
    if (std::count_if(nodes.begin(), nodes.end(), computes) < 2 &&
        std::none_of(nodes.begin(), nodes.end(), fills)) {
      continue;
    }
    RemoveMereReads(flow, support, nodes);
    worthwhile.push_back(std::move(nodes));
  }
  return worthwhile;
}

}  // namespace tf_opencl::graph
