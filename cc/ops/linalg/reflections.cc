#include "cc/ops/linalg/reflections.h"

#include <algorithm>
#include <vector>

#include "cc/ops/linalg/factorizations.h"
#include "cc/ops/linalg/routines.h"

namespace tf_opencl::ops {
namespace {

// One launch of multiply_by_q reflects at most this many elements, and one of its groups this many
// rows, which takes a slow GPU some tens of milliseconds.
constexpr int64_t kLaunchElements = int64_t{1} << 31, kLaunchRows = 1 << 21;

// QR goes by blocks of this many columns once a matrix has kFewestBlocks.
constexpr int64_t kBlockColumns = 256, kFewestBlocks = 6;

// The columns that a group has. They share each load of a reflector and each wait for a sum.
int64_t Width(int64_t columns, DType dtype) {
  return PowerOfTwoWithin(columns, 4, SizeOf(dtype) > 8 ? 4 : 8);
}

int64_t PanelWidth(const Value& x) {
  const int64_t width = Width(x.dim(-2), x.dtype());
  return x.dim(-1) * width * SizeOf(x.dtype()) > kHeldBytes ? 4 : width;
}

// For lanes that share a column, and have about `share` of its rows each if there are many.
int64_t LanesFor(int64_t rows, int64_t share, int64_t most) {
  return PowerOfTwoWithin(std::max(std::min<int64_t>(rows, 32), rows / share), 8, most);
}

Routine PanelRoutine(const char* entry, const Value& x) {
  const int64_t m = x.dim(-1), width = PanelWidth(x), bytes = SizeOf(x.dtype());
  const int64_t height = PowerOfTwoWithin(m, 8, kHeldBytes);
  Routine routine =
      ScalarRoutine("linalg/qr", entry, x.dtype(),
                    {{"WIDTH", width}, {"HEIGHT", height}, {"HELD_BYTES", kHeldBytes}});
  const bool is_held = height * width * bytes <= kHeldBytes;
  CooperateOnSums(routine, LanesFor(height, 128 / (width * bytes), is_held ? 512 : 1024), width,
                  x.dtype(), width * width * bytes);
  return routine;
}

Value UpperTriangle(const Value& x) { return Select(DiagonalOffset(x.shape()) <= 0, x, 0); }

// `x` with `corner` in place of its last rows and columns.
Value WithCorner(const Value& x, const Value& corner) {
  if (corner.size() == 0) return x;
  const int64_t left = x.dim(-2) - corner.dim(-2), top = x.dim(-1) - corner.dim(-1);
  const Value is_inside = (Iota(x.shape(), -2) >= left) & (Iota(x.shape(), -1) >= top);
  return Materialize(Select(is_inside, PadAxis(PadAxis(corner, -2, left, 0), -1, top, 0), x));
}

// Its `vectors` have all of x's columns, with R on and above the diagonal.
Reflectors Reflect(const Value& x, bool is_scaled) {
  const int64_t batch = NumElements(BatchShape(x)), m = x.dim(-1), n = x.dim(-2);
  const int64_t count = std::min(m, n), width = PanelWidth(x);
  const Dims taus = JoinDims({BatchShape(x), {count}});
  if (x.size() == 0) return {x, Zeros(taus, x.dtype())};
  const Routine routine = PanelRoutine("qr_step", x);
  std::vector<Routine> steps;
  for (int64_t first = 0; first < std::min(n, count + width); first += width) {
    steps.push_back(Step(routine, batch * CeilDiv(n - first, width), {m, n, is_scaled, first}));
  }
  steps[0].outputs = {x, {x.dtype(), taus}};
  const Values out = RunInTurn(steps);
  return {out[0], out[1]};
}

QrFactors FactorWhole(const Value& x, int64_t rows, bool is_scaled) {
  const Reflectors all = Reflect(x, is_scaled);
  const Reflectors q{SliceAxis(all.vectors, -2, 0, all.taus.dim(-1)), all.taus};
  return {[q](const Value& y, bool is_triangular) { return q.Times(y, is_triangular); },
          UpperTriangle(SliceAxis(all.vectors, -1, 0, rows))};
}

// One group would be slow to pass over a long panel. So all but the first n rows are cut into
// pieces, which are factored side by side and replaced by their R. That keeps the columns' inner
// products over those rows, on which alone the signs of the whole R depend.
QrFactors FactorByPieces(const Value& x, int64_t piece_rows, bool is_scaled) {
  const Dims batch = BatchShape(x);
  const int64_t m = x.dim(-1), n = x.dim(-2), pieces = CeilDiv(m - n, piece_rows);
  const auto cut = [=](const Value& y, int64_t rows) {
    const Value rest = PadAxis(y, -1, -n, pieces * rows + n - y.dim(-1));
    return SwapAxes(Reshape(rest, JoinDims({batch, {y.dim(-2), pieces, rows}})), -2, -3);
  };
  const auto join = [=](const Value& y, const Value& rest) {
    const Value joined = Reshape(SwapAxes(rest, -2, -3), JoinDims({batch, {y.dim(-2), -1}}));
    return Concat({SliceAxis(y, -1, 0, n), joined}, -1);
  };
  const QrFactors parts = FactorWhole(cut(x, piece_rows), n, is_scaled);
  const QrFactors stack = FactorQr(join(x, parts.r), n, is_scaled);
  const auto q_times = [=](const Value& y, bool is_triangular) {
    const Value stacked = stack.q_times(y, is_triangular);
    return SliceAxis(join(stacked, parts.q_times(cut(stacked, n), false)), -1, 0, m);
  };
  return {q_times, stack.r};
}

// Reflectors as I - V T V^T, which is applied by products. For real matrices.
class Block {
 public:
  explicit Block(const Reflectors& reflectors) : taus_(ExpandDims(reflectors.taus, -1)) {
    const Value offset = DiagonalOffset(reflectors.vectors.shape());
    vectors_ =
        Materialize(Select(offset > 0, reflectors.vectors, Cast(offset == 0, taus_.dtype())));
    overlaps_ = taus_ * FullPrecisionMatMul(vectors_, Flip(vectors_));
  }

  // The multiple of each reflector that is taken from a column depends on those of the reflectors
  // that came before, which makes a triangular system.
  Value Times(const Value& x, bool is_transposed) const {
    const Triangle earlier{overlaps_, /*is_by_columns=*/false, /*is_lower=*/is_transposed,
                           /*has_unit_diagonal=*/true};
    const Value dots = taus_ * FullPrecisionMatMul(vectors_, Flip(x));
    return x - FullPrecisionMatMul(Flip(SolveTriangular(earlier, dots)), vectors_);
  }

 private:
  Value taus_, vectors_, overlaps_;
};

// A large matrix is not passed through each panel's reflectors, but through a block of many.
QrFactors FactorByBlocks(const Value& x, int64_t rows, bool is_scaled) {
  const int64_t m = x.dim(-1), n = x.dim(-2);
  std::vector<Block> blocks;
  Values pieces;  // Of R's rows.
  Value rest = x;
  for (int64_t first = 0; first < std::min(m, n); first += kBlockColumns) {
    const int64_t count = std::min(kBlockColumns, std::min(m, n) - first);
    const Reflectors panel = Reflect(SliceAxis(rest, -2, 0, count), is_scaled);
    rest = blocks.emplace_back(panel).Times(SliceAxis(rest, -2, count, n - first - count), true);
    const Value top =
        Concat({SliceAxis(panel.vectors, -1, 0, count), SliceAxis(rest, -1, 0, count)}, -2);
    pieces.push_back(PadAxis(Materialize(top), -2, first, 0));
    rest = SliceAxis(rest, -1, count, m - first - count);
  }
  const auto q_times = [=](const Value& y, bool is_triangular) {
    const Value whole = PadAxis(y, -1, 0, m - y.dim(-1));
    const int64_t columns = y.dim(-2);
    Value lower = Zeros(JoinDims({BatchShape(y), {0, 0}}), y.dtype());
    for (int64_t i = blocks.size() - 1; i >= 0; --i) {
      // Above a block, its reflectors are zeros. To the left of it, so is a triangular y.
      const int64_t top = i * kBlockColumns, left = is_triangular ? std::min(top, columns) : 0;
      const Value part = SliceAxis(SliceAxis(whole, -1, top, m - top), -2, left, columns - left);
      lower = blocks[i].Times(WithCorner(part, lower), false);
    }
    return lower;
  };
  return {q_times, UpperTriangle(PadAxis(Concat(pieces, -1), -1, 0, rows - std::min(m, n)))};
}

Routine ColumnsRoutine(const char* file, const char* entry, const Value& x) {
  const int64_t width = Width(x.dim(-2), x.dtype());
  Routine routine = ScalarRoutine(file, entry, x.dtype(), {{"WIDTH", width}});
  CooperateOnSums(routine, LanesFor(x.dim(-1), 2, 256), width + 1, x.dtype());
  return routine;
}

// At least one, which finds the reflector.
int64_t ColumnGroups(const Value& x, int64_t k) {
  return std::max<int64_t>(CeilDiv(x.dim(-2) - k - 1, Width(x.dim(-2), x.dtype())), 1);
}

}  // namespace

Value Reflectors::Times(const Value& given, bool is_triangular) const {
  const int64_t m = vectors.dim(-1), total = vectors.dim(-2);
  const Value x = PadAxis(given, -1, 0, m - given.dim(-1));
  const int64_t count = std::min(total, m - shift), columns = x.dim(-2);
  if (count <= 0 || x.size() == 0) return x;
  Routine routine = PanelRoutine("multiply_by_q", x);
  routine.inputs = {vectors, taus};
  routine.sizes = {m, total, columns, shift, is_triangular};
  const int64_t groups = NumElements(BatchShape(x)) * CeilDiv(columns, PanelWidth(x));
  const int64_t at_once =
      std::max<int64_t>(std::min(kLaunchElements / x.size(), kLaunchRows / m), 4);
  std::vector<Routine> steps;
  for (int64_t end = count; end > 0; end -= at_once) {
    steps.push_back(Step(routine, groups, {std::max<int64_t>(end - at_once, 0), end}));
  }
  steps[0].outputs = {x};
  return RunInTurn(steps)[0];
}

QrFactors FactorQr(const Value& x, int64_t rows, bool is_scaled) {
  const int64_t m = x.dim(-1), n = x.dim(-2);
  if (x.size() > 0 && !IsComplex(x.dtype()) && std::min(m, n) >= kFewestBlocks * kBlockColumns)
    return FactorByBlocks(x, rows, is_scaled);
  const int64_t most_held = kHeldBytes / (4 * SizeOf(x.dtype()));
  if (x.size() == 0 || rows != n || m <= most_held || 2 * n > most_held)
    return FactorWhole(x, rows, is_scaled);
  return FactorByPieces(x, PowerOfTwoWithin(8 * n, most_held / 4, most_held), is_scaled);
}

Reduced Tridiagonalize(const Value& x) {
  const Dims batch = BatchShape(x);
  const int64_t n = x.dim(-1);
  const Routine routine = ColumnsRoutine("linalg/tridiagonalize", "tridiagonalize_step", x);
  std::vector<Routine> steps;
  for (int64_t k = 0; k < n; ++k) {
    const int64_t groups = ColumnGroups(x, k);
    steps.push_back(Step(routine, NumElements(batch) * groups, {n, k, groups}));
  }
  steps[0].outputs = {PadAxis(x, -2, 2, 0), Zeros(JoinDims({batch, {2, n}}), x.dtype()),
                      Zeros(JoinDims({batch, {3, n}}), x.dtype())};
  const Values out = RunInTurn(steps);
  const Reflectors q{SliceAxis(out[0], -2, 1, n), Pick(out[2], -2, 0), /*shift=*/1};
  return {q, q, Real(Pick(out[2], -2, 1)), Real(Pick(out[2], -2, 2))};
}

Reduced Bidiagonalize(const Value& x) {
  constexpr int64_t kDepth = 16;
  const Dims batch = BatchShape(x);
  const int64_t m = x.dim(-1), n = x.dim(-2), bytes = SizeOf(x.dtype());
  const char* file = "linalg/bidiagonalize";
  const Routine columns = ColumnsRoutine(file, "reflect_columns", x);
  Routine rows = ScalarRoutine(file, "reflect_rows", x.dtype(), {{"DEPTH", kDepth}});
  Cooperate(rows, kDepth * PowerOfTwoWithin(n / 8, 1, 32), (kDepth + 1) * bytes, bytes + 1);
  std::vector<Routine> steps;
  for (int64_t k = 0; k < n; ++k) {
    int64_t groups = ColumnGroups(x, k);
    steps.push_back(Step(columns, NumElements(batch) * groups, {m, n, k, groups}));
    groups = CeilDiv(m, kDepth) - (k + 1) / kDepth;
    if (k + 1 < n) steps.push_back(Step(rows, NumElements(batch) * groups, {m, n, k, groups}));
  }
  steps[0].outputs = {PadAxis(x, -2, 1, 0),
                      {x.dtype(), JoinDims({batch, {n, n}})},
                      Zeros(JoinDims({batch, {6 * n + m}}), x.dtype())};
  const Values out = RunInTurn(steps);
  const auto line = [&](int index) { return SliceAxis(out[2], -1, index * n, n); };
  return {{SliceAxis(out[0], -2, 0, n), line(0)},
          {out[1], line(1), /*shift=*/1},
          Real(line(2)),
          Real(line(3))};
}

}  // namespace tf_opencl::ops
