#include "cc/passes/loop/launches.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/passes/loop/all_steps.h"
#include "cc/schedule/product/choice.h"
#include "cc/schedule/product/cost.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;
using ir::Nodes;
using ir::OpenLoop;
using ir::Value;

Value Flat(const Node* node) { return {node, {node->size}}; }

bool HasTiles(const Node* node, const Target& target) {
  const auto* product = node->As<ir::ProductNode>();
  return product && product->batch == 1 && !IsUnfitForTiles(*product, target);
}

double TimeOf(const Node* product, const Target& target) {
  const Problem problem = ProblemOf(product, target);
  return EstimateTime(problem, ChooseTiling(problem, target, /*may_split=*/false), target);
}

// Equal pieces that are set side by side, as the gradients of a cell's gates are, come to lie one
// after the other, under a view. The kernel that computes them can then store them too.
const Node* WithPiecesInPlace(const Node* node) {
  constexpr int64_t kRunBytes = 128;  // Shorter runs would slow a product's loader.
  const auto* concat = node->As<ir::ConcatNode>();
  const int64_t pieces = node->operands.size();
  const auto suits = [&](const Node* piece) {
    return piece->size * pieces == node->size && piece->bytes() / concat->rows % kRunBytes == 0;
  };
  if (!concat || !std::all_of(node->operands.begin(), node->operands.end(), suits)) return node;
  const Node* whole =
      ir::AddNode(ir::ConcatNode{1, /*in_place=*/true}, node->dtype, node->size, node->operands);
  const ir::Dims shape = {pieces, concat->rows, node->size / pieces / concat->rows};
  return SwapAxes(Value(whole, shape), 0, 1).node();
}

// Weights are copied once into whichever layout the product loads faster.
const Node* WithBestLayout(const Node* node, const OpenLoop& loop, const Target& target) {
  constexpr int64_t kFewestSteps = 16, kMostCopies = 64;
  const ir::ProductNode& sizes = *node->As<ir::ProductNode>();
  const Value weights(node->operands[1], {sizes.k, sizes.n});
  if (loop.steps < kFewestSteps || !loop.Varying({weights.node()}).empty() ||
      loop.inside.count(ir::UnderViews(weights.node())) ||
      !target.MayStoreExtra(kMostCopies * weights.node()->bytes())) {
    return node;
  }
  const Value turned = SwapAxes(Materialize(SwapAxes(weights, 0, 1)), 0, 1);
  const Node* other =
      ir::AddNode(sizes, node->dtype, node->size, {node->operands[0], turned.node()});
  return TimeOf(other, target) < TimeOf(node, target) ? other : node;
}

// The product over so many stretches of k, one after the other.
Value InParts(const Node* node, int64_t parts) {
  ir::ProductNode sizes = *node->As<ir::ProductNode>();
  sizes.batch = parts;
  sizes.k /= parts;
  const Value left = SwapAxes(Value(node->operands[0], {sizes.m, parts, sizes.k}), 0, 1);
  return {ir::AddNode(sizes, node->dtype, parts * node->size, {left.node(), node->operands[1]}),
          {parts, node->size}};
}

Value InBestParts(const Node* node, const Target& target) {
  constexpr int64_t kMostParts = 8, kShortestPart = 64;
  const auto time = [&](const Value& parts) {
    const double loads = target.family->costs.epilogue_byte * parts.node()->bytes();
    return TimeOf(parts.node(), target) + loads / target.chip.cores;
  };
  const int64_t k = node->As<ir::ProductNode>()->k;
  Value best = InParts(node, 1);
  for (int64_t parts = 2; parts <= kMostParts; ++parts) {
    if (k % (parts * kShortestPart) == 0 && time(InParts(node, parts)) < time(best))
      best = InParts(node, parts);
  }
  return best;
}

// A state that a step leaves as a product, alone or in a sum, is handed on in pieces: the product's
// parts, and the other term. The first kernel of the next step adds them.
class Deferral {
 public:
  Deferral(OpenLoop& loop, const Target& target) {
    std::map<const Node*, int> uses;
    for (const Node* root : loop.Roots()) ++uses[root];
    for (const Node* user : loop.Varying(loop.Roots())) {
      for (const Node* operand : user->operands) ++uses[operand];
    }
    const auto ends_step = [&](const Node* node) {
      return uses[node] == 1 && HasTiles(node, target);
    };
    ir::Substitutions sums;
    for (size_t i = 0, count = loop.states.size(); i < count; ++i) {
      const auto [current, initial, next] = loop.states[i];
      if (uses[next] != 1) continue;
      const bool is_sum = next->Is(ir::MapOp::kAdd);
      const Nodes terms = is_sum || next->Is(ir::MapOp::kCast) ? next->operands : Nodes{next};
      const auto product = std::find_if(terms.begin(), terms.end(), ends_step);
      if (product == terms.end() || ir::ComputeType(next->dtype) != (*product)->dtype) continue;
      const Value parts = InBestParts(*product, target);
      if (terms[0] == next && parts.dim(0) == 1) continue;

      Pieces& pieces = deferred_[i] = {parts.shape(), next->dtype};
      const Value first(ir::Widen(Flat(initial)).node(), {1, next->size});
      const Node* stand_in = ir::StandIn(parts.dtype(), parts.size());
      loop.states[i] = {stand_in, PadAxis(first, 0, 0, parts.dim(0) - 1).node(), parts.node()};
      if (is_sum) {
        pieces.rest = loop.states.size();
        loop.AddState(ir::Zeros({next->size}, next->dtype).node());
        loop.states.back().next = terms[product == terms.begin()];
      }
      sums[current] = pieces.Sum(stand_in, is_sum ? loop.states.back().current : nullptr);
    }
    if (sums.empty()) return;
    const int origin = ir::Graph::Current().origin();
    loop.SetRoots(ir::Rebuild(loop.Roots(), [&](const Node* node) {
      return sums.count(node) ? sums.at(node) : loop.MayVary(node) ? nullptr : node;
    }));
    ir::Graph::Current().ResumeOp(origin);
  }

  // The last value of one of the states that the loop had.
  const Node* Last(size_t state, const Nodes& results) const {
    const auto found = deferred_.find(state);
    if (found == deferred_.end()) return results[state];
    const int rest = found->second.rest;
    return found->second.Sum(results[state], rest < 0 ? nullptr : results[rest]);
  }

 private:
  struct Pieces {
    const Node* Sum(const Node* parts, const Node* other) const {
      Value total = Pick(Value(parts, shape), 0, 0);
      for (int64_t i = 1; i < shape[0]; ++i) total = total + Pick(Value(parts, shape), 0, i);
      return Cast(other ? Flat(other) + total : total, dtype).node();
    }

    ir::Dims shape;
    ir::DType dtype;
    int rest = -1;  // The state that holds the other term.
  };
  std::map<size_t, Pieces> deferred_;
};

}  // namespace

Nodes WithCheaperSteps(OpenLoop loop, const Target& target,
                       const std::function<Nodes(const OpenLoop&)>& close) {
  std::unordered_set<const Node*> factors;
  for (const Node* node : loop.Varying(loop.Roots())) {
    if (HasTiles(node, target)) factors.insert(node->operands[0]);
  }
  loop.Rewrite([&](const Node* old, const Node* node) {
    if (HasTiles(node, target)) return WithBestLayout(node, loop, target);
    return factors.count(old) ? WithPiecesInPlace(node) : node;
  });
  const size_t states = loop.states.size();
  const Deferral deferral(loop, target);
  const Nodes series = loop.series;
  for (const Node*& node : loop.series) {
    if (node->As<ir::ViewNode>() && ir::IsAssembled(node->operands[0])) node = node->operands[0];
  }

  const Nodes own = close(loop);
  Nodes results;
  for (size_t i = 0; i < states; ++i) results.push_back(deferral.Last(i, own));
  for (size_t i = 0; i < series.size(); ++i) {
    const auto stored = [&](const Node* node) {
      return node == loop.series[i] ? own[loop.states.size() + i] : nullptr;
    };
    const auto always = [](const Node*) { return true; };
    results.push_back(series[i] == loop.series[i]
                          ? stored(series[i])
                          : AllSteps(loop, always, always, stored).Stack(series[i]));
  }
  return results;
}

}  // namespace tf_opencl::compiler
