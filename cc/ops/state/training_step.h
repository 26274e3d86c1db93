// Lets an optimizer's rule be written once for its dense op and its sparse one.

#ifndef TF_OPENCL_CC_OPS_STATE_TRAINING_STEP_H_
#define TF_OPENCL_CC_OPS_STATE_TRAINING_STEP_H_

#include "cc/ops/op_call.h"

namespace tf_opencl::ops {

// One application of a rule, to whole variables or to some of their rows.
struct TrainingStep {
  OpCall& call;
  // The variable and then its accumulators. The rule replaces them.
  Values slots;
  Value grad;
  // The op's other inputs, in order.
  Values scalars;
};

// The dense op's inputs are `num_slots` handles and then scalars, among which is the gradient.
// The sparse op has its indices after the gradient.
struct TrainingRule {
  void (*update)(TrainingStep&);
  int num_slots;
  int grad_input;
};

void ApplyDense(OpCall& call, const TrainingRule& rule);
// Waits for the device, to learn how often an index repeats.
void ApplySparse(OpCall& call, const TrainingRule& rule);
// The same without the wait, for indices that differ or are -1. See cc/graph/unique_rows.h.
void ApplyToDistinctRows(OpCall& call, const TrainingRule& rule);

}  // namespace tf_opencl::ops

#endif  // TF_OPENCL_CC_OPS_STATE_TRAINING_STEP_H_
