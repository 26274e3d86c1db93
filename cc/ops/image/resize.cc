// Resizing images, and the gradients. Each is a sparse matrix applied to the rows and another
// applied to the columns. A gradient applies their transposes, and so gathers as well.

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "cc/ops/image/image.h"
#include "cc/ops/image/resampling.h"
#include "cc/ops/nn/window.h"
#include "cc/ops/registry.h"
#include "cc/ops/release.h"

namespace tf_opencl::ops {
namespace {

// The matrix for the height (axis 0) or the width (axis 1).
using Method = std::function<Resampling(OpCall&, int axis, int64_t input, int64_t output)>;

Method FromAttributes(Resampling (*make)(const ResizedAxis&)) {
  return [make](OpCall& call, int, int64_t input, int64_t output) {
    const bool centers = call.HasAttr("half_pixel_centers") && call.BoolAttr("half_pixel_centers");
    return make({input, output, call.BoolAttr("align_corners"), centers});
  };
}

Resampling FromKernel(OpCall& call, int axis, int64_t input, int64_t output) {
  RequireShape(call.Input(2), {2}, "scale");
  RequireShape(call.Input(3), {2}, "translation");
  const float scale = call.ReadFloats(call.Input(2))[axis];
  Require(scale > 0, "Scale must be greater than zero.");
  return KernelResampling(input, output, scale, call.ReadFloats(call.Input(3))[axis],
                          call.StringAttr("kernel_type"), call.BoolAttr("antialias"));
}

// A matrix on the device, as two tensors [outputs, taps]. Short rows end in the source -1, which
// reads as zero.
struct Table {
  static constexpr int64_t kMostUnrolledTaps = 4;

  explicit Table(const Resampling& resampling) {
    for (const std::vector<Tap>& row : resampling) taps = std::max<int64_t>(taps, row.size());
    // Each number of unrolled taps costs a program.
    if (unrolled()) taps = NextPowerOfTwo(taps);
    std::string source_bytes, weight_bytes;
    for (std::vector<Tap> row : resampling) {
      row.resize(taps, {-1, 0});
      for (const Tap& tap : row) {
        source_bytes.append(reinterpret_cast<const char*>(&tap.source), sizeof tap.source);
        weight_bytes.append(reinterpret_cast<const char*>(&tap.weight), sizeof tap.weight);
      }
    }
    const Dims shape = {static_cast<int64_t>(resampling.size()), taps};
    sources = Constant(source_bytes, DType::kInt32, shape);
    weights = Constant(weight_bytes, DType::kFloat32, shape);
  }

  bool unrolled() const { return taps <= kMostUnrolledTaps; }

  int64_t taps = 1;
  Value sources, weights;
};

using Tables = std::array<Table, 2>;

Value Apply(const Value& images, const Tables& tables) {
  const DType dtype = images.dtype() == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32;
  const auto& [rows, columns] = tables;
  if (rows.unrolled() && columns.unrolled()) {
    const auto as_rows = [](const Value& x) { return Reshape(x, {x.dim(0), 1, x.dim(1), 1}); };
    const auto as_columns = [](const Value& x) { return ExpandDims(x, 1); };
    const Value pixels = At(images, {Coordinate(images.dim(0), 0, 5, IndexType(images.dim(0))),
                                     as_rows(rows.sources), as_columns(columns.sources)});
    const Value weights = Cast(as_rows(rows.weights) * as_columns(columns.weights), dtype);
    return ReduceWindow(Reduction::kSum, Cast(pixels, dtype) * ExpandDims(weights, -1), {3, 4});
  }
  Value result = images;
  for (int axis : {1, 2}) {
    const Table& table = tables[axis - 1];
    const Value weights =
        Reshape(table.weights, JoinDims({table.weights.shape(), Dims(3 - axis, 1)}));
    result = Sum(Cast(Take(result, table.sources, axis), dtype) * Cast(weights, dtype), {axis + 1});
  }
  return result;
}

// Checks the images and the size that every forward op takes.
Tables ForwardTables(OpCall& call, const Method& method) {
  const Value images = call.Input(0);
  RequireImageShape(images.shape(), "images");
  Require(images.dim(3) > 0, "image must have at least one channel");
  const Dims size = HeightAndWidth(call, 1, "size");
  NumElements({images.dim(0), size[0], size[1], images.dim(3)});  // Refuses an overflow.
  return {Table(method(call, 0, images.dim(1), size[0])),
          Table(method(call, 1, images.dim(2), size[1]))};
}

OpFunction Resize(Method method) {
  return [method](OpCall& call) { return Apply(call.Input(0), ForwardTables(call, method)); };
}

Value ImageIndex(const Value& images) {
  return Coordinate(images.dim(0), 0, 3, IndexType(images.dim(0)));
}

// The result of a nearest-neighbour op, if it has no elements and the release allows that.
std::optional<Value> EmptyResult(OpCall& call) {
  const Value images = call.Input(0);
  if (!ReleaseHas(Change::kEmptyNearestResize) || images.rank() != 4 ||
      call.Input(1).shape() != Dims{2}) {
    return std::nullopt;
  }
  const Dims size = call.Ints(1);
  if (std::min(size[0], size[1]) < 0 || std::min({size[0], size[1], images.dim(3)}) > 0)
    return std::nullopt;
  return Zeros({images.dim(0), size[0], size[1], images.dim(3)}, images.dtype());
}

Value ResizeNearestNeighbor(OpCall& call) {
  if (const auto empty = EmptyResult(call)) return *empty;
  const auto [rows, columns] = ForwardTables(call, FromAttributes(NearestResampling));
  return At(call.Input(0), {ImageIndex(call.Input(0)), rows.sources, Flatten(columns.sources)});
}

Value ResizeBilinear(OpCall& call) {
  const Value images = call.Input(0);
  const auto [rows, columns] = ForwardTables(call, FromAttributes(BilinearResampling));
  // Interpolating would turn an infinite pixel into NaN.
  if (call.Ints(1) == SpatialDims(images.shape())) return images;
  const auto neighbors = [](const Table& table, const Dims& shape) {
    const auto column = [&](const Value& x, int tap) { return Reshape(Pick(x, 1, tap), shape); };
    return Neighbors{column(table.sources, 0), column(table.sources, 1), column(table.weights, 1)};
  };
  return Cell(images, ImageIndex(images), neighbors(rows, {-1, 1}), neighbors(columns, {-1}))
      .Interpolate();
}

Value Gradient(OpCall& call, const Method& method, const Dims& original_size) {
  const Value dy = call.Input(0);
  RequireImageShape(dy.shape(), "grads");
  const auto table = [&](int axis) {
    const int64_t original = original_size[axis];
    return Table(Transposed(method(call, axis, original, dy.dim(1 + axis)), original));
  };
  return Apply(dy, {table(0), table(1)});
}

OpFunction ResizeGrad(Method method) {
  return [method](OpCall& call) {
    const Dims original = call.Input(1).shape();
    RequireImageShape(original, "original_image");
    return Gradient(call, method, SpatialDims(original));
  };
}

// This gradient and the next take images without pixels, as on the CPU.
Results ScaleAndTranslateGrad(OpCall& call) {
  const Value dy = call.Input(0), original = call.Input(1);
  if (dy.size() > 0 && original.size() > 0) return ResizeGrad(FromKernel)(call);
  RequireRank(dy, 4, "grads");
  RequireRank(original, 4, "original_image");
  return Zeros({dy.dim(0), original.dim(1), original.dim(2), dy.dim(3)}, dy.dtype());
}

Value ResizeNearestNeighborGrad(OpCall& call) {
  const Value dy = call.Input(0);
  if (const auto empty = EmptyResult(call); empty && dy.size() == 0) return *empty;
  const Dims size = HeightAndWidth(call, 1, "size");
  if (dy.rank() == 4 && dy.size() == 0)
    return Zeros({dy.dim(0), size[0], size[1], dy.dim(3)}, dy.dtype());
  return Gradient(call, FromAttributes(NearestResampling), size);
}

TF_OPENCL_REGISTER_OPS {
  Register("ResizeNearestNeighbor", ResizeNearestNeighbor).Host({"size"});
  Register("ResizeNearestNeighborGrad", ResizeNearestNeighborGrad).T(kFloats).Host({"size"});
  Register("ResizeBilinear", ResizeBilinear).Host({"size"});
  Register("ResizeBilinearGrad", ResizeGrad(FromAttributes(BilinearResampling)));
  Register("ResizeBicubic", Resize(FromAttributes(BicubicResampling))).Host({"size"});
  Register("ResizeBicubicGrad", ResizeGrad(FromAttributes(BicubicResampling)));
  Register("ResizeArea", Resize(FromAttributes(AreaResampling))).Host({"size"});
  Register("ScaleAndTranslate", Resize(FromKernel)).Host({"size", "scale", "translation"});
  Register("ScaleAndTranslateGrad", ScaleAndTranslateGrad).Host({"scale", "translation"});
}

}  // namespace
}  // namespace tf_opencl::ops
