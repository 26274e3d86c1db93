#include "cc/ops/state/training_step.h"

#include "cc/ir/scatter.h"
#include "cc/ir/sort.h"
#include "cc/ops/array/indexing.h"

namespace tf_opencl::ops {
namespace {

TrainingStep ReadInputs(OpCall& call, const TrainingRule& rule, bool is_sparse) {
  TrainingStep step = {call, {}, call.Input(rule.grad_input), {}};
  for (int i = 0; i < rule.num_slots; ++i) {
    step.slots.push_back(call.Variable(i));
    Require(step.slots[i].dtype() == step.grad.dtype(), "a variable of type ",
            step.slots[i].dtype(), " can't take a gradient of type ", step.grad.dtype());
    RequireShape(step.slots[i], step.slots[0].shape(), "each accumulator");
  }
  for (int i = rule.num_slots; i < call.num_inputs(); ++i) {
    if (i == rule.grad_input || (is_sparse && i == rule.grad_input + 1)) continue;
    step.scalars.push_back(call.Input(i));
    RequireRank(step.scalars.back(), 0, "each hyperparameter");
  }
  const Dims& shape = step.slots[0].shape();
  if (is_sparse) {
    RequireMinRank(step.slots[0], 1, "var");
    RequireRank(call.Input(rule.grad_input + 1), 1, "indices");
  }
  RequireShape(step.grad,
               is_sparse ? WithDim(shape, 0, call.Input(rule.grad_input + 1).size()) : shape,
               "grad");
  return step;
}

// Changes each of `rows` at most once. A negative one is passed over.
void UpdateRows(TrainingStep step, const TrainingRule& rule, const Value& rows, Values& variables) {
  for (int i = 0; i < rule.num_slots; ++i) step.slots[i] = Take(variables[i], rows, 0);
  rule.update(step);
  for (int i = 0; i < rule.num_slots; ++i)
    variables[i] = Scatter(Combiner::kUpdate, variables[i], rows, step.slots[i]);
}

void AssignAll(OpCall& call, const Values& slots) {
  for (size_t i = 0; i < slots.size(); ++i) call.Assign(i, slots[i]);
}

}  // namespace

void ApplyDense(OpCall& call, const TrainingRule& rule) {
  TrainingStep step = ReadInputs(call, rule, /*is_sparse=*/false);
  rule.update(step);
  AssignAll(call, step.slots);
}

void ApplySparse(OpCall& call, const TrainingRule& rule) {
  TrainingStep step = ReadInputs(call, rule, /*is_sparse=*/true);
  Values variables = step.slots;
  const Value indices = call.Input(rule.grad_input + 1);
  if (indices.size() == 0) return;

  // The CPU applies the rule once for each occurrence of an index. Here, round r handles the r-th
  // occurrence of every index. Optimizers sum duplicates first, and so need one round.
  const Value order = ArgSort(indices);
  const Value rows = Take(indices, order, 0);
  const Value occurrence = Iota(rows.shape(), 0) - SearchSorted(rows, rows, Side::kLeft);
  const int64_t size = variables[0].dim(0);
  const int64_t rounds = ReadSize(call, Max(occurrence, {0}) + 1, InRange(rows, size),
                                  StrCat("an index is not in [0, ", size, ")"));

  step.grad = Take(step.grad, order, 0);
  for (int64_t round = 0; round < rounds; ++round)
    UpdateRows(step, rule, Select(occurrence == round, rows, -1), variables);
  AssignAll(call, variables);
}

void ApplyToDistinctRows(OpCall& call, const TrainingRule& rule) {
  const TrainingStep step = ReadInputs(call, rule, /*is_sparse=*/true);
  Values variables = step.slots;
  UpdateRows(step, rule, call.Input(rule.grad_input + 1), variables);
  AssignAll(call, variables);
}

}  // namespace tf_opencl::ops
