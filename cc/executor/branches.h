// Records a condition without waiting for its predicate: both branches are computed, and a select
// picks the result. Where that can't be done, or costs more than waiting, the predicate is read
// after all.

#ifndef TF_OPENCL_CC_EXECUTOR_BRANCHES_H_
#define TF_OPENCL_CC_EXECUTOR_BRANCHES_H_

#include <map>
#include <utility>
#include <vector>

#include "cc/executor/work.h"
#include "cc/graph/subgraph.h"
#include "cc/ir/value.h"

namespace tf_opencl::executor {

struct Predicate {
  ir::Value value;
  // The step and the output that give it. Unlike its node, they are the same in each recording.
  std::pair<int, int> source;
};

// The predicates that have been read, by their source.
using Decisions = std::map<std::pair<int, int>, bool>;

// Thrown where the branches differ in shape, or one that may not be taken has an error or is
// costly. Recording starts again once the predicate has been read.
struct Undecided {
  Predicate predicate;
};

// Steps are given by their position.
class Branches {
 public:
  Branches(const graph::Subgraph& subgraph, const Decisions& decisions);

  // Works out when the step runs. False if it never does.
  bool Enter(int step);
  void Split(int step, const ir::Value& predicate);
  ir::Values Merge(int step, const std::vector<ir::Values>& outputs);
  ir::Value IfLive(int step, const ir::Value& value, const ir::Value& otherwise) const;
  // Throws Undecided unless the step is sure to run.
  void DoubtIfConditional(int step) const;
  // Notes that the step computes this. Throws Undecided if that makes a branch costly.
  void Charge(int step, const ir::Value& value);

 private:
  struct Outcome {
    Predicate predicate;
    bool holds;
  };
  struct Liveness {
    bool is_dead = false;
    // What must all be so, by the id of the predicate's node.
    std::map<int, Outcome> outcomes;
  };

  Liveness Of(const graph::Subgraph::Source& source) const;
  static ir::Value Holds(const Liveness& liveness);

  const graph::Subgraph& subgraph_;
  const Decisions& decisions_;
  std::vector<Liveness> liveness_;
  std::vector<Predicate> predicates_;  // Of the Switch nodes.
  WorkMeter meter_;
  double certain_work_ = 0;
  std::map<int, double> allowances_;  // What each predicate's branches may still do, by its id.
};

}  // namespace tf_opencl::executor

#endif  // TF_OPENCL_CC_EXECUTOR_BRANCHES_H_
