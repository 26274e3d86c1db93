// Decides who repeats a loop's steps: one kernel, where the rows of a batch never meet and that is
// faster, or else the host. Either way, each state gets memory of its own.

#include <algorithm>

#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/ir/loop.h"
#include "cc/passes/loop/launches.h"
#include "cc/passes/passes.h"
#include "cc/schedule/loop/choice.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;
using ir::Nodes;
using ir::OpenLoop;
using ir::Value;

// A kernel multiplies dense rows by a dense matrix that is the same in each step. Any other product
// becomes a sum.
OpenLoop WithPlainProducts(OpenLoop loop) {
  const auto stored = [](const Node* node) {
    return Materialize(Value(node, {node->size})).node();
  };
  const auto dense = [&](const Node* node) {
    return node->As<ir::ViewNode>() ? stored(node) : node;
  };
  loop.Rewrite([&](const Node*, const Node* node) {
    const auto* product = node->As<ir::ProductNode>();
    if (!product) return node;
    if (product->batch == 1 && loop.Varying({node->operands[1]}).empty()) {
      return ir::AddNode(*product, node->dtype, node->size,
                         {dense(node->operands[0]), dense(node->operands[1])});
    }
    const Value a(node->operands[0], {product->batch, product->m, product->k, 1});
    const Value b(node->operands[1], {product->batch, 1, product->k, product->n});
    return ir::Sum(a * b, {2}).node();
  });
  // Somebody has to combine the parts.
  Nodes roots = loop.Roots();
  for (const Node*& root : roots) {
    if (root->As<ir::ProductNode>() || root->As<ir::ReduceNode>()) root = stored(root);
  }
  loop.SetRoots(roots);
  return loop;
}

Nodes CloseWithOwnStates(OpenLoop loop) {
  for (OpenLoop::State& state : loop.states) state.initial = ir::PrivateCopy(state.initial);
  return ir::ResultsOf(loop.Close());
}

// As many loops in a row as it takes for none to have more than `most` steps.
Nodes InStretches(const OpenLoop& whole, int64_t most) {
  if (whole.steps <= most) return CloseWithOwnStates(whole);
  const size_t states = whole.states.size();
  std::vector<ir::Values> pieces(whole.series.size());
  Nodes results;
  for (int64_t first = 0; first < whole.steps; first += most) {
    OpenLoop loop = whole;
    loop.steps = std::min(most, whole.steps - first);
    loop.Rewrite([&](const Node*, const Node* node) {
      return node == loop.counter ? (Value(node, {}) + first).node() : node;
    });
    for (size_t i = 0; i < states && first > 0; ++i) loop.states[i].initial = results[i];
    results = CloseWithOwnStates(loop);
    for (size_t i = 0; i < pieces.size(); ++i)
      pieces[i].emplace_back(results[states + i], ir::Dims{results[states + i]->size});
  }
  for (size_t i = 0; i < pieces.size(); ++i) results[states + i] = Concat(pieces[i], 0).node();
  return results;
}

Nodes Place(const Node* node, const Target& target) {
  const OpenLoop loop = OpenLoop::Of(node);
  OpenLoop plain = WithPlainProducts(loop);
  const std::optional<RowChoice> choice = ChooseRows(*plain.Close()->As<ir::LoopNode>(), target);
  if (!choice) return WithCheaperSteps(loop, target, CloseWithOwnStates);
  plain.rows = choice->rows;
  plain.group_rows = choice->group_rows;
  return InStretches(plain, choice->most_steps);
}

}  // namespace

Nodes PlaceLoops(const Nodes& roots, const Target& target) {
  return ir::RewriteLoops(roots, [&](const Node* loop) { return Place(loop, target); });
}

}  // namespace tf_opencl::compiler
