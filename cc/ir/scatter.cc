#include "cc/ir/scatter.h"

#include <string>

#include "cc/base/error.h"
#include "cc/ir/ir.h"
#include "cc/ir/sort.h"

namespace tf_opencl::ir {
namespace {

// Each node of the tree above the sorted updates totals this many of the level below.
constexpr int64_t kFan = 64;
constexpr int kMostLevels = 3;

// A scatter in its plain form: indices [count] and updates [count, width] into [rows, width].
struct Problem {
  Combiner combiner;
  Value indices;
  Value updates;
  int64_t rows;
  IndexOrder order;

  int64_t count() const { return indices.size(); }
  int64_t width() const { return updates.dim(1); }

  bool Adds() const { return combiner == Combiner::kAdd || combiner == Combiner::kSub; }

  // The columns of a work-item. Finding a run takes longer than adding a short one's elements.
  int Lanes() const {
    constexpr int64_t kLeastWidth = 32, kLeastSize = 1 << 16;
    const bool is_wide = width() >= kLeastWidth && width() % 4 == 0 && updates.size() >= kLeastSize;
    return is_wide && Adds() && ComputeType(updates.dtype()) == DType::kFloat32 ? 4 : 1;
  }

  // Whether each element of the target can afford to look at every index.
  bool IsSmall() const { return count() <= 512 && rows * width() <= (1 << 20) / count(); }

  // Integers give the same result in any order, so a reduction will do. A small one can be
  // evaluated on the host as part of a shape.
  bool SuitsReduction() const {
    return IsInteger(updates.dtype()) && combiner != Combiner::kDiv &&
           (IsSmall() || rows * width() <= 32);
  }

  // Whether updates may be combined with each other first. A product of floats may not: where it
  // overflows or reaches zero depends on the order.
  bool AllowsTree() const {
    return combiner != Combiner::kUpdate && combiner != Combiner::kDiv &&
           (combiner != Combiner::kMul || IsInteger(updates.dtype()));
  }
};

Problem MakeProblem(Combiner combiner, const Value& indices, const Value& updates, int64_t rows,
                    IndexOrder order) {
  Ensure(IsInteger(indices.dtype()), "scattering at indices of ", indices.dtype());
  if (updates.dtype() == DType::kBool && combiner == Combiner::kAdd) combiner = Combiner::kMax;
  const DType index = indices.dtype() == DType::kInt32 ? DType::kInt32 : DType::kInt64;
  return {combiner, Flatten(Cast(indices, index)), Reshape(updates, {indices.size(), -1}), rows,
          order};
}

const char* FunctionFor(Combiner combiner) {
  static constexpr const char* kNames[] = {"combine_update", "combine_add", "combine_sub",
                                           "combine_mul",    "combine_div", "combine_min",
                                           "combine_max"};
  return kNames[static_cast<int>(combiner)];
}

Routine ScatterRoutine(const char* entry, const Problem& problem, const Value& indices,
                       int lanes = 1) {
  const bool adds = problem.Adds();
  const DType dtype = problem.updates.dtype();
  auto flag = [](bool condition) { return condition ? "1" : "0"; };
  Routine routine;
  routine.file = "routines/scatter";
  routine.entry = entry;
  routine.defines = {{"T", StorageTypeName(dtype)},
                     {"KEY", StorageTypeName(indices.dtype())},
                     {"POSITION", StorageTypeName(IndexType(problem.count()))},
                     {"COMBINE", FunctionFor(problem.combiner)},
                     {"JOIN", FunctionFor(adds ? Combiner::kAdd : problem.combiner)},
                     {"KEEPS_LAST", flag(problem.combiner == Combiner::kUpdate)},
                     {"ADDS", flag(adds)},
                     {"LANES", std::to_string(lanes)},
                     {"FAN", std::to_string(kFan)},
                     {"IS_BOOL", flag(dtype == DType::kBool)},
                     {"IS_FLOAT16", flag(dtype == DType::kFloat16)},
                     {"IS_BFLOAT16", flag(dtype == DType::kBfloat16)},
                     {"IS_COMPLEX", flag(IsComplex(dtype))},
                     {"IS_INTEGER", flag(IsInteger(dtype))},
                     {"IS_SIGNED_INTEGER", flag(IsSignedInteger(dtype))}};
  return routine;
}

Value ScatterSmall(const Problem& problem, const Value& target) {
  Routine routine = ScatterRoutine("scatter_small", problem, problem.indices);
  routine.inputs = {problem.indices, problem.updates};
  routine.outputs = {target};
  routine.sizes = {problem.count(), problem.width()};
  routine.items = target.size();
  return Run(routine)[0];
}

// The updates in the order of their indices, and the tree above them: see
// kernels/routines/scatter.cl.
class Runs {
 public:
  explicit Runs(const Problem& problem) : problem_(problem) {
    const int64_t count = problem.count();
    const Sorted sorted = problem.order == IndexOrder::kAscending
                              ? Sorted{problem.indices, Iota({count}, 0, IndexType(count))}
                              : SortIndices(problem.indices, problem.rows);
    const DType number = ComputeType(problem.updates.dtype());
    inputs_ = {sorted.keys, sorted.positions, problem.updates};
    inputs_.resize(inputs_.size() + kMostLevels, Zeros({0}, number));
    // A level costs a launch, so it has to spare a work-item several times kFan steps.
    for (int64_t span = kFan; problem.AllowsTree() && levels_ < kMostLevels && count > 4 * span;
         span *= kFan) {
      Routine routine = Call("total_nodes", {levels_, span}, count / span);
      routine.outputs = {{number, {count / span, problem.width()}}};
      inputs_[3 + levels_++] = Run(routine)[0];
    }
  }

  // For each row, the slot at which its run starts, or -1.
  Value Starts() const {
    Routine routine = ScatterRoutine("find_runs", problem_, inputs_[0]);
    routine.inputs = {inputs_[0]};
    routine.outputs = {{inputs_[1].dtype(), {problem_.rows}}};
    routine.sizes = {problem_.count()};
    routine.items = problem_.rows;
    return Run(routine)[0];
  }

  // Has the shape of the updates. Each run's total is in the row of its first slot.
  Value Totals() const {
    Routine routine = Call("total_runs", {problem_.count(), levels_}, problem_.count());
    routine.outputs = {{problem_.updates.dtype(), problem_.updates.shape()}};
    return Run(routine)[0];
  }

  Value AppliedTo(const Value& target) const {
    const bool by_row = problem_.rows < problem_.count() / 2;
    Routine routine = Call("scatter_runs", {problem_.count(), levels_, by_row},
                           by_row ? problem_.rows : problem_.count());
    routine.inputs.push_back(by_row ? Starts() : Zeros({0}, inputs_[1].dtype()));
    routine.outputs = {target};
    return Run(routine)[0];
  }

 private:
  // With items for all columns of `rows` rows.
  Routine Call(const char* entry, const Dims& sizes, int64_t rows) const {
    Routine routine = ScatterRoutine(entry, problem_, inputs_[0], problem_.Lanes());
    routine.inputs = inputs_;
    routine.sizes = JoinDims({{problem_.width(), problem_.rows}, sizes});
    routine.items = rows * problem_.width() / problem_.Lanes();
    return routine;
  }

  const Problem& problem_;
  Values inputs_;  // The sorted indices, their positions, the updates, and each level.
  int64_t levels_ = 0;
};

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
  return Runs(problem).AppliedTo(target);
}

}  // namespace

Value Scatter(Combiner combiner, const Value& target, const Value& indices, const Value& updates) {
  Require(target.rank() > 0, "can't scatter into a scalar");
  Value full = BroadcastTo(Cast(updates, target.dtype()),
                           JoinDims({indices.shape(), SubDims(target.shape(), 1)}));
  if (target.size() == 0 || full.size() == 0) return target;
  return Solve(MakeProblem(combiner, indices, full, target.dim(0), IndexOrder::kAny), target);
}

Value ScatterOnto(Combiner combiner, const Value& initial, int64_t rows, const Value& indices,
                  const Value& updates, IndexOrder order) {
  Require(SubDims(updates.shape(), 0, indices.rank()) == indices.shape(), "updates of shape ",
          updates.shape(), " don't start with the indices' shape ", indices.shape());
  const DType dtype = updates.dtype();
  const Dims shape = JoinDims({{rows}, SubDims(updates.shape(), indices.rank())});
  Value target = BroadcastTo(Cast(initial, dtype), shape);
  if (target.size() == 0 || updates.size() == 0) return target;

  const Problem problem = MakeProblem(combiner, indices, updates, rows, order);
  const bool is_associative = combiner != Combiner::kSub && combiner != Combiner::kDiv;
  if (rows <= problem.count() || problem.IsSmall() || problem.SuitsReduction() || !is_associative) {
    return Solve(problem, target);
  }
  // Most rows get no update, as in the gradient of an embedding. The result stays a view of the
  // totals, so a reader such as an optimizer never needs it written out.
  const Runs runs(problem);
  Value result = CombineAt(problem.combiner, Cast(initial, dtype), runs.Totals(), runs.Starts());
  return Reshape(Cast(result, dtype), shape);
}

Value SegmentSum(const Value& data, const Value& indices, int64_t rows, IndexOrder order) {
  return ScatterOnto(Combiner::kAdd, Literal(0, data.dtype()), rows, indices, data, order);
}

}  // namespace tf_opencl::ir
