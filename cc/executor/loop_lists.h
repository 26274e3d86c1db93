// Records the ops on tensor lists for all steps of a loop at once. The host knows each step's
// indices, so reading becomes a gather from stacked items, and writing a series of the loop.

#ifndef TF_OPENCL_CC_EXECUTOR_LOOP_LISTS_H_
#define TF_OPENCL_CC_EXECUTOR_LOOP_LISTS_H_

#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "cc/executor/loop_steps.h"
#include "cc/ir/list.h"
#include "cc/ops/op_call.h"

namespace tf_opencl::executor {

// Whatever it can't express throws, and is left to unrolling, which also reports the user's errors.
class LoopLists {
 public:
  // `recurrences` has the ops, by their position, that read what the step before has written.
  LoopLists(LoopSteps& steps, std::set<int>& recurrences)
      : steps_(steps), recurrences_(recurrences) {}

  // The handle that the body gets for a list which it changes. The two are that list before and
  // after the first step.
  ir::Value Carry(const ir::Value& first, const ir::Value& second);
  // Nothing for an op that should be recorded as usual. `sample` is its outputs in the first step.
  std::optional<ir::Values> Record(ops::OpCall& call, int position, const ir::Values& sample);
  // Takes what the body hands on for a carried list. False if that adds to `recurrences`.
  bool HandOn(const ir::Value& carried, const ir::Value& next);
  // A carried list after the last step, given the loop's results.
  ir::Value Result(const ir::Value& carried, const ir::Nodes& results) const;

 private:
  struct Write {
    ir::Dims indices;  // Here and below, one for each step.
    ir::Value value;
    bool adds = false;
    // Once it is handed on, one of these has its values.
    ir::Item fixed = {}, table = {};
    int state = -1, series = -1;
  };
  // A list as some place of the body sees it.
  struct Draft {
    const ir::List* base;
    const ir::Node* carried;  // The handle that it stems from, if any.
    ir::Dims lengths;
    std::vector<Write> writes = {};
    bool has_popped = false;
  };
  // A read of an item that the step found in a carried list.
  struct Lookup {
    int position;
    const ir::Node* carried;
    ir::Dims indices;
    int state;  // For a recurrence; else -1.
  };

  Draft DraftOf(const ir::Value& handle) const;
  ir::Value Keep(Draft draft);
  ir::Value Get(const Draft& list, const ir::Dims& indices, int position, const ir::Value& sample);
  ir::Value Set(Draft list, ir::Dims indices, const ir::Value& value, bool grows);
  ir::Value Add(const ir::Values& handles);
  bool Connect(const Lookup& lookup, const std::vector<Write>& writes);
  void Emit(Write& write);

  LoopSteps& steps_;
  std::set<int>& recurrences_;
  std::unordered_map<const ir::Node*, Draft> drafts_, finished_;
  std::vector<Lookup> lookups_;
};

}  // namespace tf_opencl::executor

#endif  // TF_OPENCL_CC_EXECUTOR_LOOP_LISTS_H_
