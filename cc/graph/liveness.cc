#include "cc/graph/liveness.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <tuple>

#include "cc/graph/loops.h"

namespace tf_opencl::graph {
namespace {

// A node is live if all of its conditions hold. One is that a predicate picks a branch; another
// stands for a frame, or for something that isn't looked into.
struct Condition {
  static constexpr int kOpaque = -1, kInsideFrame = -2, kAfterFrame = -3;

  Dataflow::Link subject;
  int branch;

  bool operator<(const Condition& other) const {
    return std::tie(subject, branch) < std::tie(other.subject, other.branch);
  }
};

class Analysis {
 public:
  Analysis(const Dataflow& flow, const AbsorbedFlow& absorbed)
      : flow_(flow), absorbed_(absorbed), classes_(flow.size(), kUnknown) {
    Intern({});
    for (int id : flow.order()) {
      const int frame = flow.frame(id);
      if (frame < 0 || !absorbed.loops[frame]) {
        classes_[id] = ClassOf(id);
      } else if (classes_[id] == kUnknown) {
        int all = 0;
        for (int enter : flow.frames()[frame].enters) all = WithInputs(all, enter);
        for (int member : WithInnerLoops(flow, frame)) classes_[member] = all;
      }
    }
  }

  std::vector<int> classes() const { return classes_; }

  std::map<Dataflow::Link, std::vector<int>> Conditionals() const {
    std::map<Dataflow::Link, std::vector<int>> regions;
    std::set<Dataflow::Link> irregular;
    for (int id : flow_.order()) {
      // A Merge belongs to the conditions that it ends.
      std::set<Dataflow::Link> predicates;
      if (IsSwitch({id, 0})) predicates.insert(PredicateOf(id));
      for (const Dataflow::Link& input : flow_.inputs(id)) {
        if (flow_.IsBackEdge(input) || (input.is_control() && flow_.Is(id, "Merge"))) continue;
        for (const Condition& condition : Along(input)) {
          if (condition.branch >= 0) predicates.insert(condition.subject);
        }
      }
      const bool is_regular =
          flow_.Is(id, "Merge")
              ? !sets_[classes_[id]]->count({{id, 0}, Condition::kOpaque}) && !flow_.IsLoopMerge(id)
              : flow_.Is(id, "Switch") || !flow_.IsControlFlow(id);
      for (const Dataflow::Link& predicate : predicates) {
        regions[predicate].push_back(id);
        if (!is_regular || flow_.Is(predicate.node, "LoopCond")) irregular.insert(predicate);
      }
    }
    for (const Dataflow::Link& predicate : irregular) regions.erase(predicate);
    return regions;
  }

 private:
  using Conditions = std::set<Condition>;
  static constexpr int kUnknown = -1;

  int Intern(const Conditions& conditions) {
    const auto [entry, is_new] = numbers_.try_emplace(conditions, sets_.size());
    if (is_new) sets_.push_back(&entry->first);
    return entry->second;
  }

  // Identities aside, a predicate that has passed through control flow counts as another.
  Dataflow::Link PredicateOf(int id) const {
    Dataflow::Link predicate = flow_.inputs(id).at(1);
    while (flow_.Is(predicate.node, "Identity")) predicate = flow_.inputs(predicate.node).at(0);
    return predicate;
  }

  Conditions Along(const Dataflow::Link& input) const {
    Conditions conditions = *sets_[classes_[input.node]];
    if (IsSwitch(input) && !absorbed_.predicates.count(PredicateOf(input.node))) {
      conditions.insert({PredicateOf(input.node), input.index});
    }
    return conditions;
  }

  bool IsSwitch(const Dataflow::Link& input) const {
    return !input.is_control() &&
           (flow_.Is(input.node, "Switch") || flow_.Is(input.node, "_SwitchN"));
  }

  // The two sides of one condition make up what held before it.
  int ClassOfMerge(int id) {
    const auto& inputs = flow_.inputs(id);
    // A Merge waits for its control inputs, but lives whether or not they do.
    if (std::count_if(inputs.begin(), inputs.end(),
                      [](auto& input) { return !input.is_control(); }) == 2) {
      const Conditions a = Along(inputs[0]), b = Along(inputs[1]);
      if (!(a < b) && !(b < a)) return Intern(a);
      std::vector<Condition> differing;
      std::set_symmetric_difference(a.begin(), a.end(), b.begin(), b.end(),
                                    std::back_inserter(differing));
      if (a.size() == b.size() && differing.size() == 2 && differing[0].branch == 0 &&
          differing[1].branch == 1 && !(differing[0].subject < differing[1].subject)) {
        Conditions common = a;
        for (const Condition& condition : differing) common.erase(condition);
        return Intern(common);
      }
    }
    return Intern({{{id, 0}, Condition::kOpaque}});
  }

  int ClassOf(int id) {
    if (flow_.Is(id, "Enter") || flow_.IsLoopMerge(id))
      return Intern({{{flow_.frame(id), 0}, Condition::kInsideFrame}});
    if (flow_.Is(id, "Exit")) return Intern({{{flow_.frame(id), 0}, Condition::kAfterFrame}});
    if (flow_.Is(id, "Merge")) return ClassOfMerge(id);
    if (flow_.Is(id, "ControlTrigger")) return Intern({{{id, 0}, Condition::kOpaque}});
    return WithInputs(0, id);
  }

  int WithInputs(int own, int id) {
    for (const Dataflow::Link& input : flow_.inputs(id)) {
      if (!IsSwitch(input) && (classes_[input.node] == own || classes_[input.node] == 0)) continue;
      Conditions all = Along(input);
      all.insert(sets_[own]->begin(), sets_[own]->end());
      own = Intern(all);
    }
    return own;
  }

  const Dataflow& flow_;
  const AbsorbedFlow& absorbed_;
  std::vector<int> classes_;
  std::map<Conditions, int> numbers_;
  std::vector<const Conditions*> sets_;
};

}  // namespace

std::vector<int> LivenessClasses(const Dataflow& flow, const AbsorbedFlow& absorbed) {
  return Analysis(flow, absorbed).classes();
}

std::map<Dataflow::Link, std::vector<int>> FindConditionals(const Dataflow& flow) {
  return Analysis(flow, {std::vector<bool>(flow.frames().size()), {}}).Conditionals();
}

}  // namespace tf_opencl::graph
