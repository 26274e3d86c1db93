#include "cc/executor/branches.h"

#include "cc/ir/evaluate.h"

namespace tf_opencl::executor {

using graph::Subgraph;
using ir::Value;

Branches::Branches(const Subgraph& subgraph, const Decisions& decisions)
    : subgraph_(subgraph),
      decisions_(decisions),
      liveness_(subgraph.steps.size()),
      predicates_(subgraph.steps.size()) {}

Branches::Liveness Branches::Of(const Subgraph::Source& source) const {
  if (source.step == Subgraph::Source::kInput) return {};
  Liveness liveness = liveness_[source.step];
  const Predicate& predicate = predicates_[source.step];
  if (!predicate.value) return liveness;
  const ir::Node* node = predicate.value.node();
  const bool holds = source.index == 1;
  if (const auto decision = decisions_.find(predicate.source); decision != decisions_.end()) {
    liveness.is_dead |= decision->second != holds;
  } else if (node->is_known && node->on_host) {
    liveness.is_dead |= (ir::Evaluate(node, nullptr)[0] != 0) != holds;
  } else {
    liveness.is_dead |=
        liveness.outcomes.try_emplace(node->id, Outcome{predicate, holds}).first->second.holds !=
        holds;
  }
  return liveness;
}

bool Branches::Enter(int step) {
  const Subgraph::Step& own = subgraph_.steps[step];
  Liveness& all = liveness_[step] = {};
  if (own.node.op == "Merge") {
    all.is_dead = Of(own.inputs.at(0)).is_dead && Of(own.inputs.at(1)).is_dead;
    return !all.is_dead;
  }
  const auto add = [&](const Liveness& more) {
    all.is_dead |= more.is_dead;
    for (const auto& [id, outcome] : more.outcomes) {
      all.is_dead |= all.outcomes.try_emplace(id, outcome).first->second.holds != outcome.holds;
    }
  };
  for (const Subgraph::Source& source : own.inputs) add(Of(source));
  for (int control : own.controls) add(liveness_[control]);
  return !all.is_dead;
}

void Branches::Split(int step, const Value& predicate) {
  Require(predicate.size() == 1, "The second input must be a scalar, but it has shape ",
          predicate.shape());
  const Subgraph::Source& source = subgraph_.steps[step].inputs[1];
  predicates_[step] = {ir::Reshape(predicate, {}), {source.step, source.index}};
}

ir::Values Branches::Merge(int step, const std::vector<ir::Values>& outputs) {
  const auto& inputs = subgraph_.steps[step].inputs;
  const Liveness sides[] = {Of(inputs[0]), Of(inputs[1])};
  const auto results = [&](int side) {
    return ir::Values{outputs.at(inputs[side].step).at(inputs[side].index),
                      ir::Literal(side, ir::DType::kInt32)};
  };
  if (sides[0].is_dead || sides[1].is_dead) {
    const int live = sides[0].is_dead;
    liveness_[step] = sides[live];
    return results(live);
  }

  Liveness first_only;
  for (const auto& [id, outcome] : sides[0].outcomes) {
    const auto other = sides[1].outcomes.find(id);
    const bool is_shared = other != sides[1].outcomes.end() && other->second.holds == outcome.holds;
    (is_shared ? liveness_[step] : first_only).outcomes.emplace(id, outcome);
  }
  const ir::Values first = results(0), second = results(1);
  if (first_only.outcomes.empty()) return first;
  if (first[0].shape() != second[0].shape() ||
      (!ir::IsNumeric(first[0].dtype()) && first[0].node() != second[0].node())) {
    throw Undecided{first_only.outcomes.begin()->second.predicate};
  }
  const Value is_first = Holds(first_only);
  return {
      first[0].node() == second[0].node() ? first[0] : ir::Select(is_first, first[0], second[0]),
      ir::Select(is_first, first[1], second[1])};
}

Value Branches::Holds(const Liveness& liveness) {
  Value all;
  for (const auto& [id, outcome] : liveness.outcomes) {
    const Value one = outcome.holds ? outcome.predicate.value : ~outcome.predicate.value;
    all = all ? all & one : one;
  }
  return all;
}

Value Branches::IfLive(int step, const Value& value, const Value& otherwise) const {
  return liveness_[step].outcomes.empty() ? value
                                          : ir::Select(Holds(liveness_[step]), value, otherwise);
}

void Branches::DoubtIfConditional(int step) const {
  const auto& outcomes = liveness_[step].outcomes;
  if (!outcomes.empty()) throw Undecided{outcomes.begin()->second.predicate};
}

// Reading a predicate stalls the device, and computes all that leads to it a second time. So the
// branches may cost a little in any case, a small part of what is computed anyway, and a few times
// the predicate, as an optimizer's update does that waits on a check of all gradients.
void Branches::Charge(int step, const Value& value) {
  constexpr double kStall = 1 << 20, kOfCertainWork = 1. / 8, kOfPredicate = 4;
  const double work = meter_.Count(value.node());
  const auto& outcomes = liveness_[step].outcomes;
  if (outcomes.empty()) certain_work_ += work;
  for (const auto& [id, outcome] : outcomes) {
    const auto [allowance, is_new] = allowances_.try_emplace(id);
    if (is_new) {
      allowance->second = kStall + kOfCertainWork * certain_work_ +
                          kOfPredicate * WorkMeter().Count(outcome.predicate.value.node());
    }
    if ((allowance->second -= work) < 0) throw Undecided{outcome.predicate};
  }
}

}  // namespace tf_opencl::executor
