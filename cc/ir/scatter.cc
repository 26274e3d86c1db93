#include "cc/ir/scatter.h"

#include <string>

#include "cc/base/error.h"
#include "cc/ir/ir.h"
#include "cc/ir/sort.h"

namespace tf_opencl::ir {
namespace {

// A scatter in its plain form: indices [count] and updates [count, width] into [rows, width].
struct Problem {
  Combiner combiner;
  Value indices;
  Value updates;
  int64_t rows;

  int64_t count() const { return indices.size(); }
  int64_t width() const { return updates.dim(1); }

  // Whether each element of the target can afford to look at every index.
  bool IsSmall() const { return count() <= 512 && rows * width() <= (1 << 20) / count(); }

  // Integers give the same result in any order. A reduction then keeps the device busy however
  // few the rows are, and small ones can be evaluated on the host as part of a shape.
  bool SuitsReduction() const {
    return IsInteger(updates.dtype()) && combiner != Combiner::kDiv &&
           (IsSmall() || rows * width() <= 256);
  }
};

Problem MakeProblem(Combiner combiner, const Value& indices, const Value& updates, int64_t rows) {
  Ensure(IsInteger(indices.dtype()), "scattering at indices of ", indices.dtype());
  if (updates.dtype() == DType::kBool && combiner == Combiner::kAdd) combiner = Combiner::kMax;
  const DType index = indices.dtype() == DType::kInt32 ? DType::kInt32 : DType::kInt64;
  return {combiner, Flatten(Cast(indices, index)), Reshape(updates, {indices.size(), -1}), rows};
}

const char* FunctionFor(Combiner combiner) {
  static constexpr const char* kNames[] = {"combine_update", "combine_add", "combine_sub",
                                           "combine_mul",    "combine_div", "combine_min",
                                           "combine_max"};
  return kNames[static_cast<int>(combiner)];
}

Routine ScatterRoutine(const char* entry, const Problem& problem) {
  const DType dtype = problem.updates.dtype();
  auto flag = [](bool condition) { return condition ? "1" : "0"; };
  Routine routine;
  routine.file = "scatter";
  routine.entry = entry;
  routine.defines = {{"T", StorageTypeName(dtype)},
                     {"KEY", StorageTypeName(problem.indices.dtype())},
                     {"POSITION", StorageTypeName(IndexType(problem.count()))},
                     {"COMBINE", FunctionFor(problem.combiner)},
                     {"IS_FLOAT16", flag(dtype == DType::kFloat16)},
                     {"IS_BFLOAT16", flag(dtype == DType::kBfloat16)},
                     {"IS_COMPLEX", flag(IsComplex(dtype))},
                     {"IS_INTEGER", flag(IsInteger(dtype))},
                     {"IS_SIGNED_INTEGER", flag(IsSignedInteger(dtype))}};
  return routine;
}

Value ScatterSmall(const Problem& problem, const Value& target) {
  Routine routine = ScatterRoutine("scatter_small", problem);
  routine.inputs = {problem.indices, problem.updates};
  routine.outputs = {target};
  routine.sizes = {problem.count(), problem.width()};
  routine.items = target.size();
  return Run(routine)[0];
}

// Runs a kernel that has one item for each element of the sorted updates.
Value FoldRuns(const char* entry, const Problem& problem, const Sorted& sorted,
               const Routine::Output& output) {
  Routine routine = ScatterRoutine(entry, problem);
  routine.inputs = {sorted.keys, sorted.positions, problem.updates};
  routine.outputs = {output};
  routine.sizes = {problem.count(), problem.width(), problem.rows};
  routine.items = problem.updates.size();
  return Run(routine)[0];
}

// For each row, the slot at which its run of sorted indices starts, or -1.
Value FindRuns(const Problem& problem, const Sorted& sorted) {
  Routine routine = ScatterRoutine("find_runs", problem);
  routine.inputs = {sorted.keys};
  routine.outputs = {{sorted.positions.dtype(), {problem.rows}}};
  routine.sizes = {problem.count()};
  routine.items = problem.rows;
  return Run(routine)[0];
}

// `target` combined with the row of `totals` at each slot that isn't negative.
Value CombineAt(Combiner combiner, const Value& target, const Value& totals, const Value& slots) {
  Value total = Take(totals, slots, 0);
  if (combiner == Combiner::kAdd) return target + total;
  if (combiner == Combiner::kMul) total = target * total;
  if (combiner == Combiner::kMin) total = Minimum(target, total);
  if (combiner == Combiner::kMax) total = Maximum(target, total);
  return Select(ExpandDims(slots, 1) >= 0, total, target);
}

Value ScatterByReduction(const Problem& problem, const Value& target) {
  const DType dtype = target.dtype();
  Value hits = problem.indices == Iota({problem.rows, 1}, 0, IndexType(problem.rows));
  auto reduce = [&](Reduction reduction, const Operand& identity) {
    return Reduce(reduction, Select(ExpandDims(hits, 2), problem.updates, identity), {1});
  };
  switch (problem.combiner) {
    case Combiner::kAdd:
      return target + reduce(Reduction::kSum, 0);
    case Combiner::kSub:
      return target - reduce(Reduction::kSum, 0);
    case Combiner::kMul:
      return target * reduce(Reduction::kProd, 1);
    case Combiner::kMin:
      return Minimum(target, reduce(Reduction::kMin, Highest(dtype)));
    case Combiner::kMax:
      return Maximum(target, reduce(Reduction::kMax, Lowest(dtype)));
    default:
      Value last = Max(Select(hits, Iota(hits.shape(), 1, IndexType(problem.count())), -1), {1});
      return CombineAt(Combiner::kUpdate, target, problem.updates, last);
  }
}

Value Solve(const Problem& problem, const Value& target) {
  Value matrix = Reshape(target, {problem.rows, problem.width()});
  if (problem.SuitsReduction()) return Reshape(ScatterByReduction(problem, matrix), target.shape());
  if (problem.IsSmall()) return ScatterSmall(problem, target);
  return FoldRuns("scatter_runs", problem, Sort(problem.indices), target);
}

}  // namespace

Value Scatter(Combiner combiner, const Value& target, const Value& indices, const Value& updates) {
  Require(target.rank() > 0, "can't scatter into a scalar");
  Value full = BroadcastTo(Cast(updates, target.dtype()),
                           JoinDims({indices.shape(), SubDims(target.shape(), 1)}));
  if (target.size() == 0 || full.size() == 0) return target;
  return Solve(MakeProblem(combiner, indices, full, target.dim(0)), target);
}

Value ScatterOnto(Combiner combiner, const Value& initial, int64_t rows, const Value& indices,
                  const Value& updates) {
  Require(SubDims(updates.shape(), 0, indices.rank()) == indices.shape(), "updates of shape ",
          updates.shape(), " don't start with the indices' shape ", indices.shape());
  const DType dtype = updates.dtype();
  const Dims shape = JoinDims({{rows}, SubDims(updates.shape(), indices.rank())});
  Value target = BroadcastTo(Cast(initial, dtype), shape);
  if (target.size() == 0 || updates.size() == 0) return target;

  const Problem problem = MakeProblem(combiner, indices, updates, rows);
  const bool is_associative = combiner != Combiner::kSub && combiner != Combiner::kDiv;
  if (rows <= problem.count() || problem.IsSmall() || problem.SuitsReduction() || !is_associative) {
    return Solve(problem, target);
  }
  // Most rows get no update, as in the gradient of an embedding. The result stays a view of the
  // totals, so a reader such as an optimizer never needs it written out.
  const Sorted sorted = Sort(problem.indices);
  Value totals = FoldRuns("total_runs", problem, sorted, {dtype, problem.updates.shape()});
  Value result =
      CombineAt(problem.combiner, Cast(initial, dtype), totals, FindRuns(problem, sorted));
  return Reshape(Cast(result, dtype), shape);
}

Value SegmentSum(const Value& data, const Value& indices, int64_t rows) {
  return ScatterOnto(Combiner::kAdd, Literal(0, data.dtype()), rows, indices, data);
}

}  // namespace tf_opencl::ir
