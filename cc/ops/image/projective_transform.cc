// Projective transforms of images: rotation, zoom, shear, translation and perspective.

#include <string>

#include "cc/ops/image/image.h"
#include "cc/ops/nn/window.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

Value Reflect(const Value& point, int64_t size) {
  const Value phase = point % (2 * size);
  const Value from_below = Select(phase < -size, phase + 2 * size, -phase - 1);
  const Value from_above = Select(phase >= size, 2 * size - phase - 1, phase);
  return Select(point < 0, from_below, from_above);
}

// As on the CPU, turns are counted in units of size - 1 and taken in units of size.
Value Wrap(const Value& point, int64_t size) {
  const Value turns = Builtin("rint", {(point - point % (size - 1)) / (size - 1)});
  return Select(point < 0, point + (1 - turns) * size,
                Select(point > size - 1, point - turns * size, point));
}

// Brings a coordinate into the image, unless the mode is to fill with a constant.
Value ApplyFillMode(const std::string& mode, Value point, int64_t size) {
  if (mode == "CONSTANT") return point;
  Require(mode == "REFLECT" || mode == "WRAP" || mode == "NEAREST", "unknown fill_mode ", mode);
  if (mode == "REFLECT" && size > 1) point = Reflect(point, size);
  if (mode == "WRAP" && size > 1) point = Wrap(point, size);
  return Clamp(point, 0, size - 1);
}

// `y` and `x` are whole numbers, of any size, or NaN.
Value PixelOrFill(const Value& images, const Value& y, const Value& x, const Value& fill) {
  const Value inside = (y >= 0) & (y < images.dim(1)) & (x >= 0) & (x < images.dim(2));
  const auto index = [&](const Value& point) {
    return Cast(Select(inside, point, 0), DType::kInt32);
  };
  const Value image = Coordinate(images.dim(0), 0, 3, IndexType(images.dim(0)));
  return Select(ExpandDims(inside, -1), At(images, {image, index(y), index(x)}), fill);
}

Value Sample(const std::string& interpolation, const Value& images, const Value& y, const Value& x,
             const Value& fill) {
  if (interpolation == "NEAREST") {
    return PixelOrFill(images, Builtin("round", {y}), Builtin("round", {x}), fill);
  }
  Require(interpolation == "BILINEAR", "unknown interpolation ", interpolation);
  const auto blend = [](const Value& point, const auto& value_at) {
    const Value lower = Floor(point), upper = lower + 1;
    return ExpandDims(upper - point, -1) * value_at(lower) +
           ExpandDims(point - lower, -1) * value_at(upper);
  };
  const Value blended = blend(y, [&](const Value& row) {
    return blend(x, [&](const Value& column) {
      return Cast(PixelOrFill(images, row, column, fill), DType::kFloat32);
    });
  });
  return Cast(blended, images.dtype());
}

Value ProjectiveTransform(OpCall& call) {
  const Value images = call.Input(0), transforms = call.Input(1);
  RequireRank(images, 4, "images");
  RequireRank(transforms, 2, "transforms");
  Require((transforms.dim(0) == 1 || transforms.dim(0) == images.dim(0)) && transforms.dim(1) == 8,
          "transforms must have shape [1,8] or [", images.dim(0), ",8], but has shape ",
          transforms.shape());
  const Dims size = HeightAndWidth(call, 2, "output_shape");
  Value fill = Literal(0, images.dtype());
  if (call.num_inputs() == 4) {
    RequireRank(call.Input(3), 0, "fill_value");
    fill = Cast(call.Input(3), images.dtype());
  }

  const Value row = Cast(Coordinate(size[0], 1, 3), DType::kFloat32);
  const Value column = Cast(Coordinate(size[1], 2, 3), DType::kFloat32);
  const auto entry = [&](int index) {
    return Reshape(Pick(transforms, 1, index), {transforms.dim(0), 1, 1});
  };
  const auto linear = [&](int first) { return entry(first) * column + entry(first + 1) * row; };
  const Value depth = linear(6) + 1;
  const std::string mode = call.StringAttr("fill_mode");
  const Value x = ApplyFillMode(mode, (linear(0) + entry(2)) / depth, images.dim(2));
  const Value y = ApplyFillMode(mode, (linear(3) + entry(5)) / depth, images.dim(1));
  return Select(ExpandDims(depth == 0, -1), fill,
                Sample(call.StringAttr("interpolation"), images, y, x, fill));
}

TF_OPENCL_REGISTER_OPS {
  Register("ImageProjectiveTransformV2", ProjectiveTransform).Host({"output_shape"});
  Register("ImageProjectiveTransformV3", ProjectiveTransform).Host({"output_shape"});
}

}  // namespace
}  // namespace tf_opencl::ops
