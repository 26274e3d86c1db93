// Along each axis, Toom-Cook multiplication of polynomials, transposed. For a tile d of six inputs,
// a filter g and four outputs y, the sum of y[i] * g[k] * d[i + k] equals the sum over six points
// of (Outputs y) * (Taps g) * (Inputs d). So any two of the three give the third's gradient.

#include "cc/ops/nn/winograd.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

namespace tf_opencl::ops {
namespace {

constexpr int kTaps = 3, kStep = 4, kPoints = kTaps + kStep - 1;
// Infinity is the last. These round 1.7 times as much as a direct sum; 0, 1 and 2 would make it 4.
constexpr double kFinitePoints[kPoints - 1] = {0, 0.625, -0.625, 1.5, -1.5};

using Row = std::vector<double>;
using Matrix = std::vector<Row>;  // A row for each point.

// The coefficients of the polynomial that is zero at each finite point but this one.
Row VanishingElsewhere(int point) {
  Row row(kPoints);
  row[0] = 1;
  for (int other = 0; other < kPoints - 1; ++other) {
    if (other == point) continue;
    for (int i = kPoints - 1; i >= 0; --i)
      row[i] = (i ? row[i - 1] : 0) - kFinitePoints[other] * row[i];
  }
  return row;
}

Matrix Inputs() {
  Matrix matrix;
  for (int point = 0; point < kPoints; ++point) matrix.push_back(VanishingElsewhere(point));
  return matrix;
}

Matrix Powers(int count) {
  Matrix matrix(kPoints, Row(count));
  for (int point = 0; point < kPoints - 1; ++point) {
    for (int i = 0; i < count; ++i) matrix[point][i] = std::pow(kFinitePoints[point], i);
  }
  matrix.back().back() = 1;
  return matrix;
}

Matrix Outputs() { return Powers(kStep); }

Matrix Taps() {
  Matrix matrix = Powers(kTaps);
  for (int point = 0; point < kPoints - 1; ++point) {
    for (int other = 0; other < kPoints - 1; ++other) {
      if (other == point) continue;
      for (double& entry : matrix[point]) entry /= kFinitePoints[point] - kFinitePoints[other];
    }
  }
  return matrix;
}

// How images [batch, height, width, channels] are cut into tiles, kStep apart.
struct Tiles {
  int64_t count() const { return image[0] * along[0] * along[1]; }

  Dims image;
  Dims along;
  Dims before = {0, 0};
  // Transforms of different passes are never merged. What the forward pass made of its input is
  // more than twice as large as that, and would have to be kept until the backward pass.
  bool is_for_gradient = false;
};

Tiles OutputTiles(const Dims& shape) {
  return {shape, {CeilDiv(shape[1], kStep), CeilDiv(shape[2], kStep)}};
}

Tiles InputTiles(const Dims& shape, const Window& window) {
  return {shape, OutputTiles(window.OutputShape(1, 1)).along, window.before};
}

// A filter is one tile, with a channel for each of its matrices' elements.
Tiles FilterTiles(int64_t channels, int64_t features) {
  return OutputTiles({1, kTaps, kTaps, channels * features});
}

std::string Spell(double entry) {
  constexpr int kFractionBits = 40;  // No locale can change the spelling of an integer.
  return StrCat(std::llround(std::ldexp(entry, kFractionBits)), "L * 0x1p-", kFractionBits, "f");
}

Value Transform(const char* entry, const Matrix& matrix, const Tiles& tiles, const Value& input,
                const Dims& shape) {
  std::vector<std::string> entries;
  for (const Row& row : matrix) {
    for (double entry : row) entries.push_back(Spell(entry));
  }
  Routine routine;
  routine.file = "winograd";
  routine.entry = entry;
  routine.defines = {{"SIDE", StrCat(matrix[0].size())},
                     {"ENTRIES", StrJoin(entries, ", ")},
                     {"STORED", StorageTypeName(input.dtype())},
                     {"WIDEN", IsHalf(input.dtype()) ? StrCat("from_", input.dtype()) : ""}};
  if (tiles.is_for_gradient) routine.defines["AGAIN"] = "";
  routine.inputs = {input};
  routine.outputs = {{DType::kFloat32, shape}};
  routine.items = tiles.count() * tiles.image[3];
  routine.sizes =
      JoinDims({{routine.items}, SubDims(tiles.image, 1, 4), tiles.along, tiles.before});
  return Run(routine)[0];
}

// Gives [points, rows, columns].
Value ToPoints(const Matrix& matrix, const Tiles& tiles, const Value& image) {
  const int64_t columns = image.dim(-1), rows = tiles.count() * tiles.image[3] / columns;
  return Transform("to_points", matrix, tiles, image, {kPoints * kPoints, rows, columns});
}

Value FromPoints(const Matrix& matrix, const Tiles& tiles, const Value& points) {
  return Transform("from_points", matrix, tiles, points, tiles.image);
}

}  // namespace

bool SuitsWinograd(const Value& x, const Window& window, int64_t features) {
  const Dims ones = {1, 1};
  if (ComputeType(x.dtype()) != DType::kFloat32 || window.taps != Dims{kTaps, kTaps} ||
      window.strides != ones || window.dilations != ones) {
    return false;
  }
  // The transforms count in 32 bits.
  const double tiles = InputTiles(x.shape(), window).count(), channels = x.dim(-1);
  const double plane = std::max({tiles * channels, tiles * features, channels * features});
  return std::max<double>(kPoints * kPoints * plane, x.size()) <= INT32_MAX;
}

Value WinogradConvolve(const Value& x, const Value& filter, const Window& window) {
  const Value points = MatMul(ToPoints(Inputs(), InputTiles(x.shape(), window), x),
                              ToPoints(Taps(), FilterTiles(x.dim(-1), filter.dim(-1)), filter));
  return FromPoints(Outputs(), OutputTiles(window.OutputShape(x.dim(0), filter.dim(-1))), points);
}

Value WinogradFilterGradient(const Value& x, const Value& dy, const Window& window) {
  Tiles inputs = InputTiles(x.shape(), window);
  inputs.is_for_gradient = true;
  const Value points = MatMul(SwapAxes(ToPoints(Inputs(), inputs, x), 1, 2),
                              ToPoints(Outputs(), OutputTiles(dy.shape()), dy));
  return FromPoints(Taps(), FilterTiles(x.dim(-1), dy.dim(-1)), points);
}

}  // namespace tf_opencl::ops
