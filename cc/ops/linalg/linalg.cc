// Triangular factors, linear systems and determinants.

#include <algorithm>
#include <cmath>

#include "cc/ops/linalg/factorizations.h"
#include "cc/ops/linalg/reflections.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

Value SquareInput(const OpCall& call) {
  RequireSquare(call.Input(0), "input");
  return Widen(call.Input(0));
}

// The first input by columns, or its adjoint if the op asks for that.
Value SystemMatrix(const OpCall& call) {
  const Value a = SquareInput(call);
  return call.BoolAttr("adjoint") ? Conj(a) : Flip(a);
}

Value RightHandSides(const OpCall& call) {
  const Value a = call.Input(0), rhs = call.Input(1);
  RequireMinRank(rhs, 2, "rhs");
  Require(rhs.dim(-2) == a.dim(-1), "the matrix ", a.shape(), " and rhs ", rhs.shape(),
          " must have the same number of rows");
  return rhs;
}

LuFactors FactorInvertible(OpCall& call, const Value& a) {
  const LuFactors factors = FactorLu(a);
  call.Check(Abs(Diagonal(factors.lu)) > 0, "Input is not invertible.");
  return factors;
}

// `exchanged` has its rows in the order of the factors'.
Value Solve(const Value& lu, const Value& exchanged) {
  const Triangle l{lu, /*is_by_columns=*/true, /*is_lower=*/true, /*has_unit_diagonal=*/true};
  const Triangle u{lu, /*is_by_columns=*/true, /*is_lower=*/false};
  return SolveTriangular(u, SolveTriangular(l, exchanged));
}

Results Qr(OpCall& call) {
  const Value x = Widen(call.Input(0));
  RequireMinRank(x, 2, "input");
  const int64_t size = call.BoolAttr("full_matrices") ? x.dim(-2) : std::min(x.dim(-2), x.dim(-1));
  const auto [q_times, r] = FactorQr(Flip(x), size, /*is_scaled=*/false);
  return {Flip(q_times(Eye(BatchShape(x), size, size, x.dtype()), /*is_triangular=*/true)),
          Flip(r)};
}

Results Cholesky(OpCall& call) {
  const Value l = FactorCholesky(Flip(SquareInput(call)));
  const Value failed = ExpandDims(Any(Diagonal(l) == 0, {-1}, kKeepDims), -1);
  return Flip(Select(DiagonalOffset(l.shape()) >= 0, Select(failed, NAN, l), 0));
}

Results Lu(OpCall& call) {
  const LuFactors factors = FactorInvertible(call, Flip(SquareInput(call)));
  return {Flip(factors.lu), factors.rows};
}

Results MatrixTriangularSolve(OpCall& call) {
  const bool adjoint = call.BoolAttr("adjoint");
  const Triangle a{SquareInput(call), /*is_by_columns=*/adjoint,
                   /*is_lower=*/call.BoolAttr("lower") != adjoint, /*has_unit_diagonal=*/false,
                   /*is_conjugated=*/adjoint};
  return SolveTriangular(a, RightHandSides(call));
}

Results MatrixSolve(OpCall& call) {
  const Value a = SystemMatrix(call), rhs = RightHandSides(call);
  Require(BatchShape(a) == BatchShape(rhs), "the matrix and rhs must have the same batch, not ",
          BatchShape(a), " and ", BatchShape(rhs));
  if (rhs.size() == 0) return rhs;
  const auto [lu, rows, exchanges] = FactorInvertible(call, a);
  return Solve(lu, TakeAlong(rhs, BroadcastTo(ExpandDims(rows, -1), rhs.shape()), -2));
}

Results MatrixInverse(OpCall& call) {
  const auto [lu, rows, exchanges] = FactorInvertible(call, SystemMatrix(call));
  return Solve(lu, Cast(ExpandDims(rows, -1) == Iota(lu.shape(), -1), lu.dtype()));
}

Results LogMatrixDeterminant(OpCall& call) {
  const LuFactors factors = FactorLu(Flip(SquareInput(call)));
  const Value pivots = Diagonal(factors.lu), sizes = Abs(pivots);
  const Value signs = IsComplex(pivots.dtype()) ? Select(sizes == 0, 0, pivots / sizes)
                                                : Builtin("copysign", {1, pivots});
  const Value sign = Prod(Select(sizes > 0, signs, pivots), {-1});
  return {Select(factors.exchanges % 2 == 0, sign, -sign), Sum(Log(sizes), {-1})};
}

// By logarithms, since a running product may overflow where the determinant doesn't.
Results MatrixDeterminant(OpCall& call) {
  const Values sign_and_log = LogMatrixDeterminant(call).values;
  return sign_and_log[0] * Exp(sign_and_log[1]);
}

TF_OPENCL_REGISTER_OPS {
  constexpr TypeSet kTypes = kFullFloats | kComplexes;
  Register("Qr", Qr).T(kTypes | DType::kFloat16);
  Register("Cholesky", Cholesky).T(kTypes);
  Register("Lu", Lu).T(kTypes);
  Register("MatrixTriangularSolve", MatrixTriangularSolve).T(kTypes);
  Register("MatrixSolve", MatrixSolve).T(kTypes);
  Register("MatrixInverse", MatrixInverse).T(kTypes | DType::kFloat16);
  Register("MatrixDeterminant", MatrixDeterminant).T(kTypes);
  Register("LogMatrixDeterminant", LogMatrixDeterminant).T(kTypes);
}

}  // namespace
}  // namespace tf_opencl::ops
