// Records a condition without waiting for its predicate: both branches are computed, and a select
// picks the result. Where that can't be done, the predicate is read after all.

#ifndef TF_OPENCL_CC_EXECUTOR_BRANCHES_H_
#define TF_OPENCL_CC_EXECUTOR_BRANCHES_H_

#include <map>
#include <vector>

#include "cc/graph/subgraph.h"
#include "cc/ir/value.h"

namespace tf_opencl::executor {

// The predicates that have been read.
using Decisions = std::map<const ir::Node*, bool>;

// Thrown where the branches differ in shape, or one that may not be taken has an error. Recording
// starts again once the predicate has been read.
struct Undecided {
  ir::Value predicate;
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

 private:
  struct Outcome {
    ir::Value predicate;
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
  std::vector<ir::Value> predicates_;  // Of the Switch nodes.
};

}  // namespace tf_opencl::executor

#endif  // TF_OPENCL_CC_EXECUTOR_BRANCHES_H_
