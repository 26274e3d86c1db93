// Eigenvalues and singular values. Each vector is determined only up to its sign or phase, which
// may differ from the CPU's.

#include <cmath>
#include <optional>

#include "cc/ir/sort.h"
#include "cc/ops/linalg/divide_and_conquer.h"
#include "cc/ops/linalg/reflections.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

// Matrices divided by the power of two that brings their largest element near 1, so that no
// square overflows. One that isn't finite becomes zeros, and its results NaN.
struct Scaled {
  explicit Scaled(const Value& x) {
    const Value largest = Max(Abs(x), {-2, -1}, kKeepDims);
    const int limit = NeedsFp64(x.dtype()) ? 1022 : 126;
    exponent = Clamp(Builtin("logb", {largest}), -limit, limit);
    is_finite = IsFinite(largest);
    matrix = Select(is_finite, x * Builtin("exp2", {-exponent}), 0);
  }

  Value RestoreValues(const Value& values) const {
    return Squeeze(RestoreVectors(ExpandDims(values, -1) * Builtin("exp2", {exponent})), -1);
  }
  Value RestoreVectors(const Value& vectors) const { return Select(is_finite, vectors, NAN); }

  Value matrix, exponent, is_finite;
};

Value PickColumns(const Value& x, const Value& order, DType dtype) {
  return Cast(TakeAlong(x, BroadcastTo(ExpandDims(order, -1), x.shape()), -2), dtype);
}

// The middle of a spectrum that lies far from zero, as [..., 1, 1], or else 0. Taking it off the
// diagonal is exact, and leaves smaller numbers to be rounded.
Value CentreOfSpectrum(const Value& x) {
  const Value mean = ExpandDims(Mean(Real(Diagonal(x)), {-1}, kKeepDims), -1);
  const Value rest = x - Select(DiagonalOffset(x.shape()) == 0, mean, 0);
  const Value radius = Max(Sum(Abs(rest), {-1}, kKeepDims), {-2}, kKeepDims);
  return Select(2 * radius <= Abs(mean), mean, 0);
}

// A step of Newton and Schulz's iteration takes most of the reflectors' roundings out of real
// vectors.
Value Orthonormalized(const Value& vectors) {
  if (IsComplex(vectors.dtype())) return vectors;
  const int64_t n = vectors.dim(-2);
  const Value excess = FullPrecisionMatMul(vectors, Flip(vectors)) - Eye({}, n, n, vectors.dtype());
  return vectors - FullPrecisionMatMul(excess, vectors) / 2;
}

// TensorFlow's stand-in for an output that isn't asked for.
Value Unused(const Value& x) { return Zeros({}, x.dtype()); }

Results SelfAdjointEig(OpCall& call) {
  const Value x = call.Input(0);
  RequireSquare(x, "input");
  const bool wants_vectors = call.BoolAttr("compute_v");
  const Dims line = SubDims(x.shape(), 0, -1);
  const DType dtype = x.dtype();
  if (x.size() == 0) return {Zeros(line, dtype), wants_vectors ? x : Unused(x)};

  const Value offset = DiagonalOffset(x.shape());
  const Scaled scaled(
      Select(offset == 0, Cast(Real(x), dtype), Select(offset > 0, Flip(x), Conj(x))));
  call.Check(scaled.is_finite, "Self-adjoint eigen decomposition needs finite input.");
  const Value centre = CentreOfSpectrum(scaled.matrix);
  const Reduced reduced = Tridiagonalize(scaled.matrix - Select(offset == 0, centre, 0));
  const Spectrum spectrum = DecomposeTridiagonal(reduced.diagonal, reduced.band);
  const auto [ascending, order] = Sort(spectrum.values);
  const Value values = scaled.RestoreValues(ascending + Squeeze(centre, -1));
  if (!wants_vectors) return {values, Unused(x)};
  const Value vectors = reduced.left.Times(PickColumns(spectrum.left, order, dtype));
  return {values, Flip(scaled.RestoreVectors(Orthonormalized(vectors)))};
}

// The values, U and V of matrices that are held by columns and are no wider than tall.
Values TallSvd(const Value& x, bool wants_vectors, bool is_full) {
  const int64_t m = x.dim(-1), n = x.dim(-2), u_columns = is_full ? m : n;
  const Dims batch = BatchShape(x), line = SubDims(x.shape(), 0, -1);
  const DType dtype = x.dtype();
  const Value eye = Eye(batch, u_columns, m, dtype);
  if (x.size() == 0) return {Zeros(line, dtype), eye, Eye(batch, n, n, dtype)};

  // QR passes over a matrix far less often than the reduction, and may leave it a smaller one.
  constexpr int64_t kShortColumn = 256;
  const Scaled scaled(x);
  std::optional<QrFactors> qr;
  if (m >= 2 * n && m > kShortColumn) qr = FactorQr(scaled.matrix, u_columns, /*is_scaled=*/true);
  const Reduced reduced = Bidiagonalize(qr ? SliceAxis(qr->r, -1, 0, n) : scaled.matrix);
  const Spectrum spectrum = DecomposeBidiagonal(reduced.diagonal, reduced.band, wants_vectors);
  const auto [descending, order] = Sort(spectrum.values, Order::kDescending);
  const Value values = scaled.RestoreValues(descending);
  if (!wants_vectors) return {values};

  // The identity adds the vectors that have no value.
  const auto completed = [&](const Value& u) {
    const Value rest = Slice(eye, WithDim(Dims(x.rank(), 0), x.rank() - 2, n),
                             JoinDims({batch, {u_columns - n, u_columns}}));
    return Concat({PadAxis(u, -1, 0, u_columns - n), rest}, -2);
  };
  const Value left = PickColumns(spectrum.left, order, dtype);
  const Value u = qr ? qr->q_times(completed(reduced.left.Times(left)), /*is_triangular=*/false)
                     : reduced.left.Times(completed(left));
  const Value v = reduced.right.Times(PickColumns(spectrum.right, order, dtype));
  return {values, scaled.RestoreVectors(u), scaled.RestoreVectors(v)};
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
