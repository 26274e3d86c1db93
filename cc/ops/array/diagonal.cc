// Diagonals and bands of matrices.

#include <algorithm>
#include <string>

#include "cc/ops/array/indexing.h"
#include "cc/ops/registry.h"
#include "cc/ops/release.h"

namespace tf_opencl::ops {
namespace {

// The diagonals `lower` to `upper`, counted as column minus row. They are packed as the rows of a
// matrix, uppermost first, with the shorter ones moved to its left or right edge.
struct Band {
  int64_t lower = 0;
  int64_t upper = 0;
  bool upper_to_right = false;
  bool lower_to_right = false;

  int64_t count() const { return upper - lower + 1; }

  int64_t Longest(int64_t rows, int64_t columns) const {
    return std::min(rows + std::min<int64_t>(upper, 0), columns - std::max<int64_t>(lower, 0));
  }

  // A single diagonal is packed as a vector.
  Dims PackedShape(const Dims& matrices) const {
    const int64_t longest = Longest(matrices.end()[-2], matrices.back());
    return JoinDims({SubDims(matrices, 0, -2), count() == 1 ? Dims{} : Dims{count()}, {longest}});
  }

  // Where the first element of each of `diagonals` stands in its packed row.
  Value Indent(const Value& diagonals, int64_t rows, int64_t columns) const {
    if (count() == 1) return Literal(0, diagonals.dtype());
    Value length = Minimum(rows + Minimum(diagonals, 0), columns - Maximum(diagonals, 0));
    Value spare = Longest(rows, columns) - length;
    Value none = Literal(0, diagonals.dtype());
    return Select(diagonals > 0, upper_to_right ? spare : none, lower_to_right ? spare : none);
  }

  void RequireInside(const Value& matrices) const {
    RequireMinRank(matrices, 2, "input");
    for (int64_t k : {lower, upper}) {
      Require(k == 0 || (-matrices.dim(-2) < k && k < matrices.dim(-1)), "a tensor of shape ",
              matrices.shape(), " has no diagonal ", k);
    }
  }
};

// The first versions of these ops have no input `k`, and the second no attribute `align`.
Band ReadBand(OpCall& call, int k_input) {
  Band band;
  if (call.num_inputs() <= k_input) return band;
  const Dims k = call.Ints(k_input);
  Require(call.Input(k_input).rank() <= 1 && (k.size() == 1 || k.size() == 2) && k[0] <= k.back(),
          "k must be one diagonal or an ascending pair of them, but is ", k);
  band.lower = k[0];
  band.upper = k.back();
  const std::string align = call.HasAttr("align") ? call.StringAttr("align") : "LEFT_LEFT";
  band.upper_to_right = StartsWith(align, "RIGHT");
  band.lower_to_right = align == "LEFT_RIGHT" || align == "RIGHT_RIGHT";
  return band;
}

Value PaddingValue(const OpCall& call, int index) {
  if (call.num_inputs() <= index) return Literal(0, call.OutputType(0));
  Require(call.Input(index).size() == 1, "padding_value must be a scalar");
  return Reshape(call.Input(index), {});
}

struct Grid {
  Value row;
  Value column;
};

Grid MakeGrid(int64_t rows, int64_t columns) {
  const DType dtype = IndexType(NumElements({rows + 1, columns + 1}));
  return {Iota({rows, columns}, 0, dtype), Iota({rows, columns}, 1, dtype)};
}

// `matrices` with the band replaced by `packed`.
Value SetBand(const Value& matrices, const Band& band, const Value& packed) {
  const int64_t rows = matrices.dim(-2), columns = matrices.dim(-1);
  const int64_t longest = band.Longest(rows, columns);
  const auto [row, column] = MakeGrid(rows, columns);
  Value diagonal = column - row;
  Value source = (band.upper - diagonal) * longest + band.Indent(diagonal, rows, columns) +
                 Minimum(row, column);
  Value flat =
      Reshape(packed, JoinDims({SubDims(matrices.shape(), 0, -2), {band.count() * longest}}));
  return Select((diagonal >= band.lower) & (diagonal <= band.upper), Take(flat, source, -1),
                matrices);
}

Value MatrixDiag(OpCall& call) {
  Value packed = call.Input(0);
  const Band band = ReadBand(call, 1);
  const int packed_axes = band.count() == 1 ? 1 : 2;
  RequireMinRank(packed, packed_axes, "diagonal");
  Require(band.count() == 1 || packed.dim(-2) == band.count(), "k names ", band.count(),
          " diagonals, but diagonal has shape ", packed.shape());

  const int64_t min_rows = packed.dim(-1) - std::min<int64_t>(band.upper, 0);
  const int64_t min_columns = packed.dim(-1) + std::max<int64_t>(band.lower, 0);
  int64_t rows = call.num_inputs() > 1 ? ReadScalar(call, 2, "num_rows") : -1;
  int64_t columns = call.num_inputs() > 1 ? ReadScalar(call, 3, "num_cols") : -1;
  if (rows == -1 && columns == -1) rows = columns = std::max(min_rows, min_columns);
  if (rows == -1) rows = min_rows;
  if (columns == -1) columns = min_columns;
  Require(band.Longest(rows, columns) == packed.dim(-1), "diagonals of shape ", packed.shape(),
          " don't fit a matrix of ", rows, " by ", columns);

  const Dims shape = JoinDims({SubDims(packed.shape(), 0, -packed_axes), {rows, columns}});
  return SetBand(BroadcastTo(PaddingValue(call, 4), shape), band, packed);
}

Value MatrixSetDiag(OpCall& call) {
  Value matrices = call.Input(0), packed = call.Input(1);
  const Band band = ReadBand(call, 2);
  band.RequireInside(matrices);
  RequireShape(packed, band.PackedShape(matrices.shape()), "diagonal");
  return SetBand(matrices, band, packed);
}

Value MatrixDiagPart(OpCall& call) {
  Value matrices = call.Input(0);
  const Band band = ReadBand(call, 1);
  band.RequireInside(matrices);
  const int64_t rows = matrices.dim(-2), columns = matrices.dim(-1);
  const Dims slots = {band.count(), band.Longest(rows, columns)};
  const DType dtype = IndexType(NumElements({2, rows + 1, columns + 1}));
  Value diagonal = band.upper - Iota(slots, 0, dtype);
  Value along = Iota(slots, 1, dtype) - band.Indent(diagonal, rows, columns);
  Value row = along - Minimum(diagonal, 0), column = along + Maximum(diagonal, 0);
  Value flat = Reshape(matrices, JoinDims({SubDims(matrices.shape(), 0, -2), {rows * columns}}));
  Value packed = Select((along >= 0) & (row < rows) & (column < columns),
                        Take(flat, row * columns + column, -1), PaddingValue(call, 2));
  return Reshape(packed, band.PackedShape(matrices.shape()));
}

Value MatrixBandPart(OpCall& call) {
  Value x = call.Input(0);
  RequireMinRank(x, 2, "input");
  const int64_t rows = x.dim(-2), columns = x.dim(-1);
  const int64_t lower = ReadScalar(call, 1, "num_lower"), upper = ReadScalar(call, 2, "num_upper");
  Require((lower <= rows && upper <= columns) || ReleaseHas(Change::kBandWiderThanMatrix),
          "a band of ", lower, " lower and ", upper,
          " upper diagonals doesn't fit a tensor of shape ", x.shape());
  const auto [row, column] = MakeGrid(rows, columns);
  if (lower >= 0) x = Select(row - column <= std::min(lower, rows), x, 0);
  if (upper >= 0) x = Select(column - row <= std::min(upper, columns), x, 0);
  return x;
}

Value Diag(OpCall& call) {
  Value x = call.Input(0);
  RequireMinRank(x, 1, "diagonal");
  const auto [row, column] = MakeGrid(x.size(), x.size());
  return Reshape(Select(row == column, Flatten(x), 0), JoinDims({x.shape(), x.shape()}));
}

Value DiagPart(OpCall& call) {
  Value x = call.Input(0);
  const Dims shape = SubDims(x.shape(), 0, x.rank() / 2);
  RequireShape(x, JoinDims({shape, shape}), "input");
  const int64_t size = NumElements(shape);
  return Reshape(Strided(x, {size}, {size + 1}), shape);
}

TF_OPENCL_REGISTER_OPS {
  Register("Diag", Diag);
  Register("DiagPart", DiagPart);
  Register("MatrixBandPart", MatrixBandPart).Host({"num_lower", "num_upper"});
  Register("MatrixDiag", MatrixDiag);
  Register("MatrixDiagPart", MatrixDiagPart);
  Register("MatrixSetDiag", MatrixSetDiag);
  for (const std::string version : {"V2", "V3"}) {
    Register("MatrixDiag" + version, MatrixDiag).Host({"k", "num_rows", "num_cols"});
    Register("MatrixDiagPart" + version, MatrixDiagPart).Host({"k"});
    Register("MatrixSetDiag" + version, MatrixSetDiag).Host({"k"});
  }
}

}  // namespace
}  // namespace tf_opencl::ops
