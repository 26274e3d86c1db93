#include "cc/ir/loop.h"

#include <algorithm>
#include <unordered_map>

#include "cc/ir/graph.h"

namespace tf_opencl::ir {

const Node* StandIn(DType dtype, int64_t size, bool in_host_memory) {
  return AddNode(InputNode{-1 - Graph::Current().num_nodes(), in_host_memory, true}, dtype, size);
}

bool IsStandIn(const Node* node) {
  return node->As<InputNode>() && node->As<InputNode>()->slot < 0;
}

Nodes Rebuild(const Nodes& roots, const Replacer& leaf, const Replacer& finish) {
  std::unordered_map<const Node*, const Node*> made;
  const Nodes inner = Ancestors(roots, [&](const Node* node) {
    const Node* replacement = leaf(node);
    if (replacement) made[node] = replacement;
    return !replacement;
  });
  const auto translate = [&](Nodes nodes) {
    for (const Node*& node : nodes) node = made.at(node);
    return nodes;
  };
  const int origin = Graph::Current().origin();
  for (const Node* node : inner) {
    Graph::Current().ResumeOp(node->origin);
    const Node* copy = AddNode(node->detail, node->dtype, node->size, translate(node->operands));
    made[node] = finish ? finish(copy) : copy;
  }
  Graph::Current().ResumeOp(origin);
  return translate(roots);
}

OpenLoop::OpenLoop() : counter(StandIn(DType::kInt32, 1, /*in_host_memory=*/true)) {}

OpenLoop OpenLoop::Of(const Node* node) {
  const LoopNode& closed = *node->As<LoopNode>();
  OpenLoop loop;
  loop.steps = closed.steps;
  loop.rows = closed.rows;
  loop.group_rows = closed.group_rows;
  Nodes leaves = node->operands;
  for (size_t i = 0; i < closed.next.size(); ++i) leaves[i] = loop.AddState(leaves[i]);
  loop.series = closed.series;
  loop.SetRoots(Rebuild(
      FormulasOf(closed),
      [&](const Node* part) -> const Node* {
        const auto* placeholder = part->As<PlaceholderNode>();
        if (!placeholder) return nullptr;
        return placeholder->is_operand ? leaves[placeholder->number] : loop.counter;
      },
      [&](const Node* part) { return *loop.inside.insert(part).first; }));
  Graph::Current().ResumeOp(node->origin);
  return loop;
}

const Node* OpenLoop::Close() const {
  Nodes operands;
  const auto take = [&](const Node* operand) {
    const PlaceholderNode placeholder{static_cast<int>(operands.size()), true};
    operands.push_back(operand);
    return AddNode(placeholder, operand->dtype, operand->size);
  };
  std::unordered_map<const Node*, const Node*> placeholders = {
      {counter, AddNode(PlaceholderNode{0, false}, counter->dtype, 1)}};
  for (const State& state : states) placeholders[state.current] = take(state.initial);

  const Nodes list = Varying(Roots());
  const std::unordered_set<const Node*> varying(list.begin(), list.end());
  const Nodes formulas = Rebuild(Roots(), [&](const Node* node) -> const Node* {
    if (placeholders.count(node)) return placeholders.at(node);
    const bool is_free = node->As<ViewNode>() || node->As<IotaNode>() || node->As<ConstantNode>();
    return is_free || varying.count(node) || inside.count(node) ? nullptr : take(node);
  });
  const auto first_series = formulas.begin() + states.size();
  return AddNode(LoopNode{steps,
                          {formulas.begin(), first_series},
                          {first_series, formulas.end()},
                          rows,
                          group_rows},
                 DType::kUint8, 0, operands);
}

const Node* OpenLoop::AddState(const Node* initial) {
  const Node* current = StandIn(initial->dtype, initial->size);
  return states.emplace_back(State{current, initial, current}).current;
}

Nodes OpenLoop::Roots() const {
  Nodes roots;
  for (const State& state : states) roots.push_back(state.next);
  roots.insert(roots.end(), series.begin(), series.end());
  return roots;
}

void OpenLoop::SetRoots(const Nodes& roots) {
  auto root = roots.begin();
  for (State& state : states) state.next = *root++;
  series.assign(root, roots.end());
}

Nodes OpenLoop::Varying(const Nodes& roots) const {
  std::unordered_set<const Node*> varies = {counter};
  for (const State& state : states) varies.insert(state.current);
  Nodes found;
  for (const Node* node : Ancestors(roots, [&](const Node* n) { return MayVary(n); })) {
    const auto does = [&](const Node* operand) { return varies.count(operand) > 0; };
    if (!does(node) && std::none_of(node->operands.begin(), node->operands.end(), does)) continue;
    varies.insert(node);
    found.push_back(node);
  }
  return found;
}

void OpenLoop::Rewrite(const std::function<const Node*(const Node*, const Node*)>& replace) {
  Graph& graph = Graph::Current();
  const int origin = graph.origin();
  Substitutions made;
  const auto translate = [&](Nodes nodes) {
    for (const Node*& node : nodes) node = made.count(node) ? made.at(node) : node;
    return nodes;
  };
  for (const Node* old : Varying(Roots())) {
    graph.ResumeOp(old->origin);
    made[old] = replace(old, AddNode(old->detail, old->dtype, old->size, translate(old->operands)));
  }
  SetRoots(translate(Roots()));
  graph.ResumeOp(origin);
}

Nodes ResultsOf(const Node* loop) {
  Nodes results;
  const size_t count = FormulasOf(*loop->As<LoopNode>()).size();
  for (size_t i = 0; i < count; ++i) results.push_back(ResultOf(loop, i));
  return results;
}

Nodes RewriteLoops(const Nodes& roots, const std::function<Nodes(const Node*)>& replace) {
  std::unordered_map<const Node*, Nodes> results;
  return Rewrite(roots, [&](const Node* node) {
    if (node->As<LoopNode>()) results[node] = replace(node);
    const auto* result = node->As<ResultNode>();
    const auto found = result ? results.find(node->operands[0]) : results.end();
    return found == results.end() ? node : found->second.at(result->output);
  });
}

}  // namespace tf_opencl::ir
