// Records the body of a loop once, as a loop node, where its steps are alike and the host can count
// them.

#ifndef TF_OPENCL_CC_EXECUTOR_ROLLING_H_
#define TF_OPENCL_CC_EXECUTOR_ROLLING_H_

#include <functional>
#include <optional>

#include "cc/executor/loop_lists.h"

namespace tf_opencl::executor {

// What the ops of a loop consult while they are recorded for all steps.
struct Rolling {
  LoopSteps steps;
  LoopLists lists;
};

struct LoopSource {
  // What is carried into a step, and out of it. That step has been recorded like any other.
  ir::Values first, second;
  int first_node;  // The id of the first node that it made.
  // These record a step's condition, and then its body, which returns what it hands on.
  std::function<ir::Value(Rolling&, const ir::Values& carried)> condition;
  std::function<ir::Values()> body;
};

struct Rolled {
  ir::Values carried;  // Out of the last of those steps.
  bool is_all;
};

// Records as many steps as are alike, starting again from `first`. Nothing if those are too few.
std::optional<Rolled> Roll(const LoopSource& source, const Environment& environment);

}  // namespace tf_opencl::executor

#endif  // TF_OPENCL_CC_EXECUTOR_ROLLING_H_
