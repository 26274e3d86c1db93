// Drops the states and series of a loop that nobody reads, and the states that never change. A
// gradient saves much that it needs only the shape of.

#include <algorithm>
#include <set>
#include <unordered_map>

#include "cc/ir/graph.h"
#include "cc/ir/loop.h"
#include "cc/passes/passes.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;
using ir::Nodes;

// Takes the results that are read, by their number, and returns what takes their places.
std::unordered_map<int, const Node*> Prune(const Node* node, const std::set<int>& read) {
  const ir::OpenLoop whole = ir::OpenLoop::Of(node);
  const Nodes roots = whole.Roots();
  const int states = whole.states.size();
  const auto is_steady = [&](int i) { return i < states && roots[i] == whole.states[i].current; };
  std::set<int> kept;
  for (int i : read) {
    if (!is_steady(i)) kept.insert(i);
  }
  for (size_t before = 0; before < kept.size();) {
    before = kept.size();
    Nodes needed;
    for (int i : kept) needed.push_back(roots[i]);
    needed = whole.Varying(needed);
    for (int i = 0; i < states; ++i) {
      if (std::count(needed.begin(), needed.end(), whole.states[i].current)) kept.insert(i);
    }
  }

  ir::OpenLoop loop = whole;
  loop.states.clear();
  loop.series.clear();
  for (int i : kept) {
    if (i < states) {
      loop.states.push_back(whole.states[i]);
    } else {
      loop.series.push_back(roots[i]);
    }
  }
  const Node* pruned = kept.size() == roots.size() ? node : loop.Close();
  std::unordered_map<int, const Node*> results;
  for (int i : read) {
    results[i] = is_steady(i) ? whole.states[i].initial
                              : ir::ResultOf(pruned, std::distance(kept.begin(), kept.find(i)));
  }
  return results;
}

}  // namespace

// Readers come first, since a pruned loop may read less of an earlier one.
Nodes PruneLoops(const Nodes& roots, const Target&) {
  const Nodes nodes = ir::Ancestors(roots);
  std::vector<bool> is_live(ir::Graph::Current().num_nodes());
  std::unordered_map<const Node*, Nodes> results;
  ir::Substitutions substitutions;
  const auto mark = [&](const Nodes& live) {
    for (const Node* node : live) is_live[node->id] = true;
  };
  mark(roots);
  for (auto next = nodes.rbegin(); next != nodes.rend(); ++next) {
    const Node* node = *next;
    if (!is_live[node->id]) continue;
    if (node->As<ir::ResultNode>()) results[node->operands[0]].push_back(node);
    if (!node->As<ir::LoopNode>()) {
      mark(node->operands);
      continue;
    }
    std::set<int> read;
    for (const Node* result : results[node]) read.insert(result->As<ir::ResultNode>()->output);
    const auto replacements = Prune(node, read);
    for (const Node* result : results[node]) {
      const Node* replacement = replacements.at(result->As<ir::ResultNode>()->output);
      if (replacement != result) substitutions[result] = replacement;
      const bool is_initial = replacement->id < node->id;
      mark(is_initial ? Nodes{replacement} : replacement->operands[0]->operands);
    }
  }
  return ir::Substitute(roots, substitutions);
}

}  // namespace tf_opencl::compiler
