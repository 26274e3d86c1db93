// Along each axis, Toom-Cook multiplication of polynomials, transposed. For a tile d of six inputs,
// a filter g and four outputs y, the sum of y[i] * g[k] * d[i + k] equals the sum over six points
// of (Outputs y) * (Taps g) * (Inputs d). So any two of the three give the third's gradient.

#include "cc/passes/convolution/winograd.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "cc/base/arithmetic.h"
#include "cc/base/strings.h"
#include "cc/ir/ir.h"

namespace tf_opencl::compiler {
namespace {

using Direction = ir::ConvolutionNode::Direction;
using ir::Dims;
using ir::Value;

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

Tiles InputTiles(const ir::ConvolutionNode& convolution) {
  return {convolution.image(), OutputTiles(convolution.output()).along, convolution.window.before,
          convolution.direction == Direction::kFilter};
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
  ir::Routine routine;
  routine.file = "winograd";
  routine.entry = entry;
  routine.defines = {{"SIDE", StrCat(matrix[0].size())},
                     {"ENTRIES", StrJoin(entries, ", ")},
                     {"STORED", StorageTypeName(input.dtype())},
                     {"WIDEN", IsHalf(input.dtype()) ? StrCat("from_", input.dtype()) : ""}};
  if (tiles.is_for_gradient) routine.defines["AGAIN"] = "";
  routine.inputs = {input};
  routine.outputs = {{ir::DType::kFloat32, shape}};
  routine.items = tiles.count() * tiles.image[3];
  routine.sizes =
      ir::JoinDims({{routine.items}, ir::SubDims(tiles.image, 1, 4), tiles.along, tiles.before});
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

std::optional<ir::ProductNode> WinogradProduct(const ir::ConvolutionNode& convolution,
                                               ir::DType dtype) {
  const ir::Window& window = convolution.window;
  const Dims ones = {1, 1};
  if (ir::ComputeType(dtype) != ir::DType::kFloat32 || convolution.groups != 1 ||
      window.taps != Dims{kTaps, kTaps} || window.strides != ones || window.dilations != ones) {
    return std::nullopt;
  }
  const int64_t tiles = InputTiles(convolution).count();
  const int64_t channels = convolution.channels, features = convolution.features;
  // The transforms count in 32 bits.
  const double plane =
      std::max({1.0 * tiles * channels, 1.0 * tiles * features, 1.0 * channels * features});
  if (std::max<double>(kPoints * kPoints * plane, ir::NumElements(convolution.image())) > INT32_MAX)
    return std::nullopt;
  if (convolution.direction == Direction::kFilter)
    return {{kPoints * kPoints, channels, features, tiles}};
  return {{kPoints * kPoints, tiles, features, channels}};
}

const ir::Node* RecordWinograd(const ir::Node* node) {
  const ir::ConvolutionNode& convolution = *node->As<ir::ConvolutionNode>();
  const int64_t channels = convolution.channels, features = convolution.features;
  const Tiles inputs = InputTiles(convolution), outputs = OutputTiles(convolution.output());
  const Tiles filter = FilterTiles(channels, features);
  const Value x(node->operands[0], convolution.image());
  if (convolution.direction == Direction::kFilter) {
    const Value of_dy = ToPoints(Outputs(), outputs, {node->operands[1], convolution.output()});
    const Value points = MatMul(SwapAxes(ToPoints(Inputs(), inputs, x), 1, 2), of_dy);
    return FromPoints(Taps(), filter, points).node();
  }
  const Value of_filter = ToPoints(Taps(), filter, {node->operands[1], convolution.filter()});
  return FromPoints(Outputs(), outputs, MatMul(ToPoints(Inputs(), inputs, x), of_filter)).node();
}

}  // namespace tf_opencl::compiler
