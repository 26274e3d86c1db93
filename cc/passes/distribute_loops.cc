// Leaves in a loop only what the next step needs. The rest is computed for all steps at once:
// before the loop if it depends on no state, as a recurrent layer's product with its input, and
// else after it, as the gradients of that layer's weights.

#include <algorithm>
#include <unordered_set>

#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/passes/loop/all_steps.h"
#include "cc/passes/passes.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;
using ir::Nodes;
using ir::Value;
using NodeSet = std::unordered_set<const Node*>;

// A state that gets the same value in each step differs from that only in the first.
ir::OpenLoop WithoutSettledStates(ir::OpenLoop loop) {
  loop.Rewrite([&](const Node*, const Node* node) {
    for (const auto& [current, initial, next] : loop.states) {
      if (node != current || !loop.Varying({next}).empty()) continue;
      const ir::Dims shape = {next->size};
      return Select(Value(loop.counter, {}) == 0, Value(initial, shape), Value(next, shape)).node();
    }
    return node;
  });
  return loop;
}

class Distribution {
 public:
  Distribution(const Node* node, const Target& target)
      : target_(target),
        loop_(WithoutSettledStates(ir::OpenLoop::Of(node))),
        states_(loop_.states),
        body_(loop_.Varying(loop_.Roots())),
        varying_(body_.begin(), body_.end()),
        all_steps_(
            loop_, [this](const Node* n) { return Varies(n); },
            [this](const Node* n) { return target_.MayStoreExtra(n->bytes() * loop_.steps); },
            [this](const Node* n) { return AsSeries(n); }) {
    for (const Node* root : loop_.Roots()) ++uses_[root];
    for (const Node* user : body_) {
      for (const Node* operand : user->operands) ++uses_[operand];
    }
  }

  Nodes Run() {
    const int origin = ir::Graph::Current().origin();
    std::vector<Nodes> terms;
    Nodes recurrent;
    for (const ir::OpenLoop::State& state : loop_.states) {
      if (terms.emplace_back(TermsOf(state)).empty()) recurrent.push_back(state.next);
    }
    const Nodes core = loop_.Varying(recurrent);
    core_.insert(core.begin(), core.end());
    Classify();

    // Until the loop has been closed, stand-ins take the place of its results.
    const Nodes series = std::exchange(loop_.series, {});
    Nodes results;
    for (size_t i = 0; i < terms.size(); ++i) results.push_back(Total(i, terms[i]));
    for (const Node* node : series) results.push_back(all_steps_.Stack(node));
    HoistEarly();
    HoistInvariants();
    ir::Graph::Current().ResumeOp(origin);
    const Nodes own = ir::ResultsOf(loop_.Close());
    return ir::Rebuild(results, [&](const Node* node) {
      const auto stand_in = std::find(stand_ins_.begin(), stand_ins_.end(), node);
      if (stand_in != stand_ins_.end()) return own[stand_in - stand_ins_.begin()];
      return loop_.MayVary(node) ? nullptr : node;
    });
  }

 private:
  bool Varies(const Node* node) const { return varying_.count(node); }

  // What each step adds to a state that nothing else reads. Empty for any other state.
  Nodes TermsOf(const ir::OpenLoop::State& state) const {
    const auto is_link = [&](const Node* node) { return uses_.at(node) == 1; };
    Nodes terms;
    for (Nodes pending = {state.next}; !pending.empty();) {
      const Node* node = pending.back();
      pending.pop_back();
      if (node->Is(ir::MapOp::kAdd) && Varies(node) && is_link(node)) {
        pending.insert(pending.end(), node->operands.rbegin(), node->operands.rend());
      } else {
        terms.push_back(node);
      }
    }
    const auto own = std::find(terms.begin(), terms.end(), state.current);
    if (own == terms.end() || !is_link(state.current)) return {};
    terms.erase(own);
    return terms;
  }

  void Classify() {
    early_ = {loop_.counter};
    for (const Node* node : body_) {
      if (ir::IsStandIn(node) || !all_steps_.CanStack(node)) continue;
      const auto any_in = [&](const NodeSet& set) {
        return std::any_of(node->operands.begin(), node->operands.end(),
                           [&](const Node* operand) { return set.count(operand); });
      };
      const bool is_early = std::all_of(
          node->operands.begin(), node->operands.end(),
          [&](const Node* operand) { return !Varies(operand) || early_.count(operand); });
      if (is_early) {
        early_.insert(node);
        if (IsHeavy(node) || any_in(costly_)) costly_.insert(node);
      } else if (!core_.count(node) && (IsHeavy(node) || any_in(late_))) {
        late_.insert(node);
      }
    }
  }

  const Node* AsSeries(const Node* node) {
    const bool is_view = node->As<ir::ViewNode>() && all_steps_.CanStack(node);
    if (is_view || early_.count(node) || late_.count(node)) return nullptr;
    // Saving a state as the step finds it would be a copy, and often a launch, of its own.
    for (const auto& [current, initial, next] : states_) {
      if (node != current || !next->As<ir::MapNode>() || early_.count(next) || late_.count(next))
        continue;
      const Value later(all_steps_.Stack(next), {loop_.steps, node->size});
      return ir::Concat({Value(initial, {1, node->size}), SliceAxis(later, 0, 0, loop_.steps - 1)},
                        0)
          .node();
    }
    loop_.series.push_back(node);
    stand_ins_.resize(loop_.states.size() + loop_.series.size());
    return stand_ins_.back() = ir::StandIn(node->dtype, node->size * loop_.steps);
  }

  // A state's last value. The sums over those of its terms that can wait are added afterwards.
  const Node* Total(size_t number, const Nodes& terms) {
    ir::OpenLoop::State& state = loop_.states[number];
    const auto flat = [](const Node* node) { return Value(node, {node->size}); };
    stand_ins_.resize(std::max(stand_ins_.size(), number + 1));
    Value total = flat(stand_ins_[number] = ir::StandIn(state.next->dtype, state.next->size));
    Value next = flat(state.current);
    bool has_changed = false;
    for (const Node* term : terms) {
      const Node* sum = all_steps_.Sum(term, [&](const Node* n) { return core_.count(n) > 0; });
      has_changed |= sum != nullptr;
      (sum ? total : next) = (sum ? total : next) + flat(sum ? sum : term);
    }
    if (has_changed) state.next = next.node();
    return total.node();
  }

  void HoistEarly() {
    loop_.Rewrite([&](const Node* old, const Node* node) {
      if (!costly_.count(old) || old->As<ir::ViewNode>()) return node;
      const Value all(all_steps_.Stack(old), {loop_.steps, old->size});
      return At(all, {Value(loop_.counter, {})}).node();
    });
  }

  // Quantised weights are meant to stay small, and are read faster than their expansion.
  bool IsLargeExpansion(const Node* node) const {
    constexpr int64_t kLarge = 1 << 20;
    if (node->bytes() <= kLarge) return false;
    int64_t bytes = 0;
    for (const Node* part : ir::Ancestors({node}, [&](const Node* n) {
           if (!loop_.inside.count(n)) bytes += n->bytes();
           return loop_.inside.count(n) > 0;
         })) {
      if (IsHeavy(part) || part->HasResults()) return false;
    }
    return bytes < node->bytes();
  }

  void HoistInvariants() {
    Nodes read = loop_.Roots(), hoisted;
    const Nodes list = loop_.Varying(read);
    const NodeSet varying(list.begin(), list.end());
    for (const Node* node : list)
      read.insert(read.end(), node->operands.begin(), node->operands.end());
    NodeSet seen;
    int64_t bytes = 0;
    for (const Node* operand : read) {
      const Node* node = ir::UnderViews(operand);
      if (varying.count(node) || !loop_.inside.count(node) || !seen.insert(node).second) continue;
      if (IsLargeExpansion(node) || !target_.MayStoreExtra(bytes + node->bytes())) continue;
      bytes += node->bytes();
      hoisted.push_back(node);
    }
    for (const Node* node : hoisted) loop_.inside.erase(node);
  }

  const Target& target_;
  ir::OpenLoop loop_;
  const std::vector<ir::OpenLoop::State> states_;  // As they were.
  const Nodes body_;
  const NodeSet varying_;
  AllSteps all_steps_;
  std::unordered_map<const Node*, int> uses_;
  NodeSet core_;    // What a state needs that isn't just a sum.
  NodeSet early_;   // Can be computed before the loop,
  NodeSet costly_;  // and gains from that.
  NodeSet late_;    // Is better computed after it.
  Nodes stand_ins_;
};

}  // namespace

Nodes DistributeLoops(const Nodes& roots, const Target& target) {
  return ir::RewriteLoops(roots,
                          [&](const Node* loop) { return Distribution(loop, target).Run(); });
}

}  // namespace tf_opencl::compiler
