#include "cc/executor/rolling.h"

#include "cc/ir/element.h"
#include "cc/ir/evaluate.h"
#include "cc/ir/graph.h"

namespace tf_opencl::executor {
namespace {

using ir::Node;
using ir::Value;

// Fewer steps compile as quickly one by one, and then fuse with each other.
constexpr int64_t kFewestSteps = 4;

bool IsSame(const Value& a, const Value& b) {
  return a.node() == b.node() && a.shape() == b.shape();
}

std::optional<int64_t> KnownInteger(const Node* node) {
  if (!node->on_host || !node->is_known) return std::nullopt;
  return ir::DecodeInt(ir::Evaluate(node, nullptr).data(), node->dtype);
}

// The constant by which `next` exceeds the integer `value`.
std::optional<int64_t> Rise(const Value& value, const Value& next) {
  if (!ir::IsInteger(value.dtype()) || value.size() != 1 || value.shape() != next.shape())
    return std::nullopt;
  if (next.dtype() != value.dtype()) return std::nullopt;
  if (value.node()->is_known) return KnownInteger((next - value).node());
  const ir::Nodes& terms = next.node()->operands;
  if (next.node()->Is(ir::MapOp::kSub) && terms[0] == value.node())
    return KnownInteger((-Value(terms[1], {})).node());
  if (!next.node()->Is(ir::MapOp::kAdd) || (terms[0] != value.node() && terms[1] != value.node()))
    return std::nullopt;
  return KnownInteger(terms[terms[0] == value.node()]);
}

// How a value is carried. The first step suggests it, and the body has to bear it out.
struct Role {
  enum Kind { kFixed, kCounter, kState, kList } kind;
  int64_t rise = 0;
};

Role Changing(const Value& x) {
  return {x.dtype() == ir::DType::kVariant ? Role::kList : Role::kState};
}

Role Guess(const Value& first, const Value& second) {
  if (IsSame(first, second)) return {Role::kFixed};
  const std::optional<int64_t> rise = first.node()->on_host ? Rise(first, second) : std::nullopt;
  return rise ? Role{Role::kCounter, *rise} : Changing(first);
}

class Attempt {
 public:
  Attempt(const LoopSource& source, const Environment& environment, std::vector<Role>& roles,
          std::set<int>& recurrences)
      : source_(source),
        roles_(roles),
        rolling_{LoopSteps(environment), LoopLists(rolling_.steps, recurrences)},
        states_(roles.size()) {}

  // False if a guess was wrong, and has been corrected.
  bool Record(int64_t most) {
    for (size_t i = 0; i < roles_.size(); ++i) carried_.push_back(Enter(i));
    steps().CountWhile(source_.condition(rolling_, carried_), most);
    ExpectToRoll(steps().count() >= kFewestSteps);
    for (size_t i = 0; i < roles_.size(); ++i) {
      if (roles_[i].kind == Role::kList)
        carried_[i] = rolling_.lists.Carry(source_.first[i], source_.second[i]);
    }
    source_.condition(rolling_, carried_);
    const ir::Values next = source_.body();

    bool is_settled = true;
    for (size_t i = 0; i < roles_.size(); ++i) {
      const Role role = roles_[i];
      if ((role.kind == Role::kFixed && !IsSame(carried_[i], next[i])) ||
          (role.kind == Role::kCounter && Rise(carried_[i], next[i]) != role.rise)) {
        roles_[i] = Changing(next[i]);
        is_settled = false;
      }
    }
    for (size_t i = 0; is_settled && i < roles_.size(); ++i) {
      ExpectToRoll(next[i].shape() == carried_[i].shape());
      if (roles_[i].kind == Role::kState) steps().SetNext(states_[i], next[i]);
      if (roles_[i].kind == Role::kList) is_settled = rolling_.lists.HandOn(carried_[i], next[i]);
    }
    return is_settled;
  }

  Rolled Results(int64_t most) {
    ir::OpenLoop& loop = steps().loop;
    // Which of the things that don't vary are worth computing once is for a pass to decide.
    const auto is_recent = [&](const Node* node) { return node->id >= source_.first_node; };
    for (const Node* node : ir::Ancestors(loop.Roots(), is_recent)) {
      if (!node->As<ir::InputNode>()) loop.inside.insert(node);
    }
    const ir::Nodes results = ir::ResultsOf(loop.Close());
    ir::Values last = source_.first;
    for (size_t i = 0; i < roles_.size(); ++i) {
      if (roles_[i].kind == Role::kCounter) last[i] = Counted(i, ir::IntScalar(loop.steps));
      if (roles_[i].kind == Role::kState) last[i] = {results.at(states_[i]), last[i].shape()};
      if (roles_[i].kind == Role::kList) last[i] = rolling_.lists.Result(carried_[i], results);
    }
    return {last, loop.steps < most};
  }

 private:
  LoopSteps& steps() { return rolling_.steps; }

  Value Counted(size_t i, const Value& steps) const {
    const Value& start = source_.first[i];
    Value risen = ir::Cast(steps, start.dtype());
    if (roles_[i].rise != 1) risen = risen * ir::IntScalar(roles_[i].rise, start.dtype());
    return ir::IsZeros(start) ? ir::Reshape(risen, start.shape()) : start + risen;
  }

  Value Enter(size_t i) {
    const Value& first = source_.first[i];
    if (roles_[i].kind == Role::kFixed) return first;
    // A list that changes needs the number of steps. Until that is known, using it is an error.
    if (roles_[i].kind == Role::kList) return ir::Zeros({}, ir::DType::kBool);
    if (roles_[i].kind == Role::kCounter) return Counted(i, steps().counter());
    ExpectToRoll(first.shape() == source_.second[i].shape() && first.size() > 0);
    states_[i] = steps().loop.states.size();
    return {steps().loop.AddState(first.node()), first.shape()};
  }

  const LoopSource& source_;
  std::vector<Role>& roles_;
  Rolling rolling_;
  ir::Values carried_;
  std::vector<int> states_;
};

}  // namespace

std::optional<Rolled> Roll(const LoopSource& source, const Environment& environment) {
  std::vector<Role> roles;
  for (size_t i = 0; i < source.first.size(); ++i)
    roles.push_back(Guess(source.first[i], source.second[i]));
  std::set<int> recurrences;
  for (int64_t most = INT32_MAX; most >= kFewestSteps;) {
    try {
      Attempt attempt(source, environment, roles, recurrences);
      if (attempt.Record(most)) return attempt.Results(most);
    } catch (const FewerSteps& alike) {
      most = alike.count;
    } catch (const Error& error) {
      if (error.code() == Code::kCancelled) throw;
      break;
    }
  }
  return std::nullopt;
}

}  // namespace tf_opencl::executor
