// Products with tridiagonal matrices, and their systems.

#include <cmath>
#include <vector>

#include "cc/ops/linalg/matrices.h"
#include "cc/ops/linalg/routines.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

// The bands are [..., rows, 1]. The unused end of each outer one may hold anything, so it is cut
// off, not multiplied by 0.
Value Multiply(const Value& above, const Value& middle, const Value& below, const Value& x) {
  const int64_t rows = x.dim(-2) - 1;
  return middle * x + PadAxis(SliceAxis(above, -2, 0, rows) * SliceAxis(x, -2, 1, rows), -2, 0, 1) +
         PadAxis(SliceAxis(below, -2, 1, rows) * SliceAxis(x, -2, 0, rows), -2, 1, 0);
}

Value Multiply(const Value& diagonals, const Value& x) {
  const auto band = [&](int which) { return ExpandDims(Pick(diagonals, -2, which), -1); };
  return Multiply(band(0), band(1), band(2), x);
}

Results TridiagonalMatMul(OpCall& call) {
  const Value rhs = call.Input(3);
  RequireMinRank(rhs, 2, "rhs");
  const auto band = [&](int index, const char* name) {
    RequireShape(call.Input(index), JoinDims({BatchShape(rhs), {1, rhs.dim(-2)}}), name);
    return Flip(call.Input(index));
  };
  const Value above = band(0, "superdiag"), middle = band(1, "maindiag");
  const Value below = band(2, "subdiag");
  return rhs.size() == 0 ? rhs : Multiply(above, middle, below, rhs);
}

struct Attempt {
  Value x;
  Value is_good;  // For each right-hand side.
};

// Fails where the order of elimination could matter: near a singular matrix, where the entries
// grow or aren't finite, and where a solve that must not pivot might need to.
Attempt SolveThroughTree(const Value& diagonals, const Value& rhs, bool pivoting) {
  constexpr int64_t kFan = 8, kTerms = 7;
  const DType dtype = rhs.dtype();
  const int64_t n = rhs.dim(-2), columns = rhs.dim(-1), lines = rhs.size() / n;
  const Dims each_line = WithDim(rhs.shape(), -2, 1);
  const auto routine = [&](const char* entry, bool is_bottom) {
    return ScalarRoutine("linalg/cyclic_reduction", entry, dtype,
                         {{"FAN", kFan}, {"IS_BOTTOM", is_bottom}});
  };
  Value top = diagonals;
  Values least;
  std::vector<Routine> fills;
  for (int64_t links = CeilDiv(n, 2); links > 1; links = CeilDiv(links, kFan)) {
    const int64_t runs = CeilDiv(links, kFan), items = lines * runs;
    Routine join = routine("join_links", fills.empty()), fill = routine("fill_pairs", false);
    join.inputs = {top, rhs};
    join.outputs = {{dtype, {items, 2, runs > 1 ? kTerms : 2}},
                    {dtype, {kFan - 1, 2, kTerms, items}},
                    {RealType(dtype), {lines, runs}}};
    const Values joined = Run(Step(join, items, {n, columns, links, runs, items}));
    top = joined[0];
    least.push_back(joined[2]);
    fill.inputs = {joined[1]};
    fill.outputs = {{dtype, JoinDims({BatchShape(rhs), {columns, 2 * (links + 1)}})}};
    fills.push_back(Step(fill, items, {links, runs, items}));
  }
  for (auto fill = fills.rbegin(); fill != fills.rend(); ++fill) {
    fill->inputs.push_back(top);
    top = Run(*fill)[0];
  }
  const Value x = Flip(SliceAxis(top, -1, 1, n));

  const auto largest = [](const Value& y) { return Max(Abs(y), {-2}, kKeepDims); };
  const double epsilon = NeedsFp64(dtype) ? 0x1p-52 : 0x1p-23;
  const Value ones = BroadcastTo(Literal(1, RealType(dtype)), WithDim(rhs.shape(), -1, 1));
  const Value row_sums = Multiply(Abs(diagonals), ones), norm = largest(row_sums);
  const Value pivot = Reshape(Min(Concat(least, 1), {1}), each_line);
  const Value error = largest(Multiply(diagonals, x) - rhs);
  const Value is_good =
      (pivot > norm * epsilon * n) & IsFinite(error) & (error <= norm * (8 * epsilon) * largest(x));
  if (pivoting) return {x, is_good};
  const Value dominates = 2 * Abs(ExpandDims(Pick(diagonals, -2, 1), -1)) >= row_sums;
  return {x, is_good & All(dominates, {-2}, kKeepDims)};
}

Results TridiagonalSolve(OpCall& call) {
  const Value diagonals = call.Input(0), rhs = call.Input(1);
  const bool pivoting = call.BoolAttr("partial_pivoting");
  const bool perturb = call.BoolAttr("perturb_singular");
  Require(pivoting || !perturb, "perturb_singular requires partial_pivoting");
  RequireMinRank(rhs, 2, "rhs");
  const int64_t n = rhs.dim(-2), lines = n ? rhs.size() / n : 0;
  RequireShape(diagonals, JoinDims({BatchShape(rhs), {3, n}}), "diagonals");
  if (rhs.size() == 0) return rhs;
  // The tree takes about 15 launches and several times the arithmetic.
  const Attempt attempt = n >= 512 && lines <= 4 * n ? SolveThroughTree(diagonals, rhs, pivoting)
                                                     : Attempt{rhs, Zeros({0}, DType::kBool)};
  const bool has_tried = attempt.is_good.size() > 0;
  Routine routine = ScalarRoutine("linalg/tridiagonal", "solve", rhs.dtype());
  routine.inputs = {diagonals, attempt.is_good};
  routine.outputs = {has_tried ? Select(attempt.is_good, attempt.x, rhs) : rhs,
                     {rhs.dtype(), {rhs.size(), 3}}};
  return Run(Step(routine, lines, {n, rhs.dim(-1), pivoting, perturb, has_tried}))[0];
}

TF_OPENCL_REGISTER_OPS {
  Register("TridiagonalMatMul", TridiagonalMatMul).T(kFullFloats | kComplexes);
  Register("TridiagonalSolve", TridiagonalSolve).T(kFullFloats | kComplexes);
}

}  // namespace
}  // namespace tf_opencl::ops
