// Eigenvalues and singular values. Each vector is determined only up to its sign or phase, which
// may differ from the CPU's.

#include <cmath>

#include "cc/ir/sort.h"
#include "cc/ops/linalg/factorizations.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

// Matrices divided by the power of two that brings their largest element near 1, so that no
// square overflows.
struct Scaled {
  explicit Scaled(const Value& x) {
    const Value largest = Max(Abs(x), {-2, -1}, kKeepDims);
    const int limit = NeedsFp64(x.dtype()) ? 1022 : 126;
    exponent = Clamp(Builtin("logb", {largest}), -limit, limit);
    is_finite = IsFinite(largest);
    matrix = x * Builtin("exp2", {-exponent});
  }

  Value RestoreValues(const Value& values) const {
    return Squeeze(RestoreVectors(ExpandDims(values, -1) * Builtin("exp2", {exponent})), -1);
  }
  Value RestoreVectors(const Value& vectors) const { return Select(is_finite, vectors, NAN); }

  Value matrix, exponent, is_finite;
};

// Where the routines gather their rotations: identities, without rows if no vectors are wanted.
Value RotationBasis(const Value& a, bool wants_vectors) {
  return Eye(BatchShape(a), a.dim(-1), wants_vectors ? a.dim(-1) : 0, RealType(a.dtype()));
}

Values Decompose(const char* file, const Value& a, const Value& basis,
                 const std::vector<Routine::Output>& outputs) {
  Routine routine = ScalarRoutine(file, "decompose", a.dtype());
  routine.outputs = outputs;
  routine.sizes = {a.dim(-1), basis.dim(-1)};
  routine.items = NumElements(BatchShape(a));
  routine.cooperative = true;
  return Run(routine);
}

Value PickColumns(const Value& x, const Value& order, DType dtype) {
  return Cast(TakeAlong(x, BroadcastTo(ExpandDims(order, -1), x.shape()), -2), dtype);
}

// TensorFlow's stand-in for an output that isn't asked for.
Value Unused(const Value& x) { return Zeros({}, x.dtype()); }

Results SelfAdjointEig(OpCall& call) {
  const Value x = call.Input(0);
  RequireSquare(x, "input");
  const bool wants_vectors = call.BoolAttr("compute_v");
  const Dims line = SubDims(x.shape(), 0, -1);
  const DType dtype = x.dtype(), real = RealType(dtype);
  if (x.size() == 0) return {Zeros(line, dtype), wants_vectors ? x : Unused(x)};

  const Value offset = DiagonalOffset(x.shape());
  const Scaled scaled(
      Select(offset == 0, Cast(Real(x), dtype), Select(offset > 0, Flip(x), Conj(x))));
  call.Check(scaled.is_finite, "Self-adjoint eigen decomposition needs finite input.");
  const Value basis = RotationBasis(x, wants_vectors);
  const Routine::Output elements(dtype, line), reals(real, line), pairs(ComplexType(real), line);
  const Values out = Decompose("linalg/eigen", x, basis,
                               {scaled.matrix, elements, basis, reals, reals, pairs, elements});
  const Reflectors q{out[0], out[1], /*shift=*/1};
  const Value z = out[2], d = out[3];
  const auto [ascending, order] = Sort(d);
  const Value values = scaled.RestoreValues(ascending);
  if (!wants_vectors) return {values, Unused(x)};
  return {values, Flip(scaled.RestoreVectors(q.Times(PickColumns(z, order, dtype))))};
}

// The values, U and V of matrices that are held by columns and are no wider than tall.
Values TallSvd(const Value& x, bool wants_vectors, bool is_full) {
  const int64_t m = x.dim(-1), n = x.dim(-2), u_columns = is_full ? m : n;
  const Dims batch = BatchShape(x), line = SubDims(x.shape(), 0, -1);
  const DType dtype = x.dtype(), real = RealType(dtype);
  const Value eye = Eye(batch, u_columns, m, dtype);
  if (x.size() == 0) return {Zeros(line, dtype), eye, Eye(batch, n, n, dtype)};

  // QR spreads over the whole device, and leaves only a square to the one work-group.
  const Scaled scaled(x);
  const QrFactors qr = FactorQr(scaled.matrix);
  const Value r = SliceAxis(qr.r, -1, 0, n), basis = RotationBasis(r, wants_vectors);
  const Routine::Output elements(dtype, line), reals(real, line), pairs(ComplexType(real), line);
  const Values out = Decompose("linalg/svd", r, basis,
                               {r,
                                elements,
                                basis,
                                {dtype, r.shape()},
                                elements,
                                basis,
                                reals,
                                reals,
                                pairs,
                                pairs,
                                elements});
  const Reflectors q{out[0], out[1]}, p{out[3], out[4], /*shift=*/1};
  const Value d = out[6];
  const auto [descending, order] = Sort(Abs(d), Order::kDescending);
  const Value values = scaled.RestoreValues(descending);
  if (!wants_vectors) return {values};

  const Value u = PadAxis(q.Times(PickColumns(out[2], order, dtype)), -1, 0, m - n);
  const Value v = Select(ExpandDims(d, -1) < 0, -out[5], out[5]);
  return {values,
          scaled.RestoreVectors(qr.q.Times(Concat({u, SliceAxis(eye, -2, n, u_columns - n)}, -2))),
          scaled.RestoreVectors(p.Times(PickColumns(v, order, dtype)))};
}

Results Svd(OpCall& call) {
  const Value x = call.Input(0);
  RequireMinRank(x, 2, "input");
  // The adjoint of a wide matrix is tall, and has its U and V exchanged.
  const bool is_wide = x.dim(-1) > x.dim(-2), wants_vectors = call.BoolAttr("compute_uv");
  const Values svd =
      TallSvd(is_wide ? Conj(x) : Flip(x), wants_vectors, call.BoolAttr("full_matrices"));
  if (!wants_vectors) return {svd[0], Unused(x), Unused(x)};
  return {svd[0], Flip(svd[is_wide ? 2 : 1]), Flip(svd[is_wide ? 1 : 2])};
}

TF_OPENCL_REGISTER_OPS {
  Register("SelfAdjointEigV2", SelfAdjointEig).T(kFullFloats | kComplexes);
  Register("Svd", Svd).T(kFullFloats | kComplexes);
}

}  // namespace
}  // namespace tf_opencl::ops
