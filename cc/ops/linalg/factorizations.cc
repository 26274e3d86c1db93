#include "cc/ops/linalg/factorizations.h"

#include <algorithm>
#include <vector>

#include "cc/ops/linalg/routines.h"

namespace tf_opencl::ops {
namespace {

// How many lines a group takes through a block. More would share its load better, but lengthen
// the step that all others wait for.
constexpr int64_t kSpan = 128;
constexpr int64_t kPanelRows = 512;

// A line of a block fills at most 64 registers.
int64_t BlockSize(const Value& x) {
  return PowerOfTwoWithin(x.dim(-1), 4, SizeOf(x.dtype()) > 8 ? 16 : 32);
}

int BlockBytes(const Value& x) { return BlockSize(x) * (BlockSize(x) * SizeOf(x.dtype()) + 16); }

// For groups that have `lines` lines of the matrices `x`.
Routine BlockRoutine(const char* file, const char* entry, const Value& x, int64_t lines,
                     int scratch_bytes) {
  const int64_t block = BlockSize(x);
  // Lanes without a line still help to load the block.
  const int64_t lanes = PowerOfTwoWithin(std::max(lines, block * block / 8), 8, kSpan);
  Routine routine = ScalarRoutine(file, entry, x.dtype(), {{"BLOCK", block}, {"SPAN", lanes}});
  Cooperate(routine, lanes, scratch_bytes);
  return routine;
}

Routine LuPanelRoutine(const Value& x) {
  const int64_t block = BlockSize(x), height = PowerOfTwoWithin(x.dim(-1), block, INT32_MAX);
  const int64_t width = std::min<int64_t>(block, height <= 1024 ? 16 : 8);
  Routine routine = ScalarRoutine(
      "linalg/lu_panel", "factor_block", x.dtype(),
      {{"BLOCK", block}, {"HEIGHT", height}, {"MOST_WIDTH", width}, {"HELD_BYTES", kHeldBytes}});
  const int candidate = 2 * SizeOf(RealType(x.dtype()));
  Cooperate(routine, std::min(height, std::clamp<int64_t>(height / 2, 64, 512)),
            (2 * width + block) * width * SizeOf(x.dtype()) + 12 * width + 4 * candidate,
            candidate * 5 / 4);
  return routine;
}

// `x` has the whole batch.
Value SubstituteByLaunches(const Triangle& a, const Value& x) {
  const Dims own = BatchShape(a.stored), batch = BatchShape(x);
  const int64_t n = x.dim(-2), columns = x.dim(-1), block = BlockSize(a.stored);
  Routine routine = BlockRoutine("linalg/substitute", "substitute_step", a.stored, columns,
                                 2 * BlockBytes(a.stored));
  const Value matrix_of = Reshape(Iota({NumElements(own)}, 0, DType::kInt64), own);
  routine.inputs = {a.stored, BroadcastTo(matrix_of, batch)};
  routine.sizes = {n,
                   columns,
                   a.is_by_columns ? 1 : n,
                   a.is_by_columns ? n : 1,
                   a.is_lower ? 1 : -1,
                   a.is_conjugated};
  routine.defines["HAS_UNIT_DIAGONAL"] = a.has_unit_diagonal ? "1" : "0";
  std::vector<Routine> steps;
  for (int64_t first = 0; first < n; first += block) {
    const int64_t blocks = first > 0 ? CeilDiv(n - first, block) : 1;
    steps.push_back(
        Step(routine, NumElements(batch) * blocks * CeilDiv(columns, kSpan), {first, blocks}));
  }
  steps[0].outputs = {x};
  return RunInTurn(steps)[0];
}

// For a lower triangle of at most kPanelRows, with the batch of `x`.
Value SubstituteColumns(const Value& a, bool has_unit_diagonal, const Value& x) {
  const int64_t n = x.dim(-2), block = SizeOf(x.dtype()) > 8 ? 16 : 32, bytes = SizeOf(x.dtype());
  Routine routine = ScalarRoutine(
      "linalg/substitute_column", "substitute_column", x.dtype(),
      {{"BLOCK", block}, {"HEIGHT", kPanelRows}, {"HAS_UNIT_DIAGONAL", has_unit_diagonal}});
  Cooperate(routine, kPanelRows, block * (block * bytes + 16) + kPanelRows * bytes);
  routine.inputs = {Flip(a), Flip(x)};
  routine.outputs = {{x.dtype(), routine.inputs[1].shape()}};
  return Flip(Run(Step(routine, x.size() / n, {n, x.dim(-1)}))[0]);
}

// Solves kPanelRows at a time, and takes them out of the rest by a product.
Value SubstituteByPanels(const Triangle& a, const Value& x, bool has_few_columns) {
  const int64_t n = x.dim(-2);
  const Value upright = a.is_by_columns ? Flip(a.stored) : a.stored;
  const Value matrix = a.is_conjugated ? Conj(upright) : upright;
  Values solved;
  Value rest = x;
  for (int64_t done = 0; done < n; done += kPanelRows) {
    const int64_t count = std::min(kPanelRows, n - done), left = n - done - count;
    const int64_t first = a.is_lower ? done : left, others = a.is_lower ? done + count : 0;
    const Value panel = SliceAxis(matrix, -1, first, count);
    const Value corner = SliceAxis(panel, -2, first, count);
    const Value side = SliceAxis(rest, -2, a.is_lower ? 0 : left, count);
    const auto turn = [&](const Value& y, const Dims& axes) {
      return a.is_lower ? y : Reverse(y, axes);
    };
    const Value part =
        has_few_columns
            ? turn(SubstituteColumns(turn(corner, {-2, -1}), a.has_unit_diagonal, turn(side, {-2})),
                   {-2})
            : SubstituteByLaunches({corner, false, a.is_lower, a.has_unit_diagonal}, side);
    solved.insert(a.is_lower ? solved.end() : solved.begin(), part);
    const Value factors = SliceAxis(panel, -2, others, left);
    rest = SliceAxis(rest, -2, a.is_lower ? count : 0, left) -
           (has_few_columns ? Sum(ExpandDims(factors, -2) * ExpandDims(Flip(part), -3), {-1})
                            : FullPrecisionMatMul(factors, part));
  }
  return Concat(solved, -2);
}

}  // namespace

Value FactorCholesky(const Value& x) {
  if (x.size() == 0) return x;
  const int64_t batch = NumElements(BatchShape(x)), n = x.dim(-1), block = BlockSize(x);
  Routine routine = BlockRoutine("linalg/cholesky", "cholesky_step", x, n, BlockBytes(x));
  routine.scratch_per_group += 2 * routine.lanes * SizeOf(x.dtype());
  std::vector<Routine> steps;
  for (int64_t first = 0; first < n; first += block) {
    const int64_t rest = std::max<int64_t>(n - first - block, 0), spans = CeilDiv(rest, kSpan);
    const int64_t leaders = std::max<int64_t>(CeilDiv(rest, kSpan - block), 1);
    const int64_t groups = leaders + (first > 0 ? CeilDiv(rest, block) * spans : 0);
    steps.push_back(Step(routine, batch * groups, {n, first, groups, leaders, spans}));
  }
  steps[0].outputs = {x, {x.dtype(), JoinDims({BatchShape(x), {n, block}})}};
  const Values out = RunInTurn(steps);
  const Dims repeated = JoinDims({BatchShape(x), {n, CeilDiv(n, block), block}});
  const Value corners = Reshape(BroadcastTo(ExpandDims(out[1], -2), repeated),
                                WithDim(x.shape(), x.rank() - 1, RoundUp(n, block)));
  const int size = block;
  return Select(Iota({n, n}, 0) / size == Iota({n, n}, 1) / size, SliceAxis(corners, -1, 0, n),
                out[0]);
}

LuFactors FactorLu(const Value& x) {
  const Dims line = SubDims(x.shape(), 0, -1);
  if (x.size() == 0) return {x, Zeros(line, DType::kInt32), Zeros(BatchShape(x), DType::kInt32)};
  const int64_t batch = NumElements(BatchShape(x)), n = x.dim(-1), block = BlockSize(x);
  const int bytes = BlockBytes(x) + 12 * block;
  const Routine panel = LuPanelRoutine(x);
  const Routine exchange = BlockRoutine("linalg/lu", "exchange_rows", x, block, bytes);
  const Routine update = BlockRoutine("linalg/lu", "update_rest", x, n - block, bytes);
  std::vector<Routine> steps;
  for (int64_t first = 0; first < n; first += block) {
    steps.push_back(Step(panel, batch, {n, first}));
    if (n > block) steps.push_back(Step(exchange, batch * ((n - 1) / block), {n, first}));
    if (const int64_t rest = n - first - block; rest > 0) {
      const int64_t groups = CeilDiv(rest, block) * CeilDiv(rest, kSpan);
      steps.push_back(Step(update, batch * groups, {n, first}));
    }
  }
  steps[0].outputs = {x, {DType::kInt32, line}};
  const Values out = RunInTurn(steps);

  Routine trace = ScalarRoutine("linalg/pivots", "trace_row", DType::kFloat32);
  trace.inputs = {out[1]};
  trace.outputs = {{DType::kInt32, line}};
  return {out[0], Run(Step(trace, batch * n, {n}))[0],
          Sum(Cast(out[1] != Iota(line, -1), DType::kInt32), {-1})};
}

Value SolveTriangular(const Triangle& a, const Value& rhs) {
  const Dims own = BatchShape(a.stored), batch = BroadcastShapes(own, BatchShape(rhs));
  const Value x = BroadcastTo(rhs, JoinDims({batch, SubDims(rhs.shape(), -2)}));
  if (x.size() == 0) return x;
  const int64_t n = x.dim(-2), columns = x.dim(-1);
  const bool has_few_columns = columns <= 8 && n >= kPanelRows / 4 && own == batch;
  const bool fills_products = columns >= kPanelRows && n > 2 * kPanelRows && !IsComplex(x.dtype());
  return has_few_columns || fills_products ? SubstituteByPanels(a, x, has_few_columns)
                                           : SubstituteByLaunches(a, x);
}

}  // namespace tf_opencl::ops
