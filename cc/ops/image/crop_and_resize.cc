// Cutting boxes out of images at one size, and the gradients for the images and the boxes.
// A box whose image index is out of range gives zeros and takes no gradient.

#include "cc/ir/scatter.h"
#include "cc/ops/image/image.h"
#include "cc/ops/nn/window.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

// Where the crops sample the rows (axis 1) or the columns (axis 2). Tensors broadcast to
// [boxes, crop height, crop width].
struct Samples {
  Samples(const Value& boxes, int axis, int64_t image_size, int64_t crop_size) {
    const auto edge = [&](int index) {
      return Reshape(Pick(boxes, 1, index), {boxes.dim(0), 1, 1});
    };
    const Value begin = edge(axis - 1), end = edge(axis + 1);
    const int64_t last = image_size - 1;
    Value exact;
    if (crop_size == 1) {
      exact = 0.5 * (begin + end) * last;
      progress = Literal(0.5, DType::kFloat32);
    } else {
      const Value position = Cast(Coordinate(crop_size, axis, 3), DType::kFloat32);
      // Stored so that no fused multiply-add rounds them otherwise than the CPU does: one unit in
      // the last place decides whether a box that ends at the edge stays inside the image.
      exact = Materialize(begin * last) +
              Materialize(position * ((end - begin) * last / (crop_size - 1)));
      progress = position / (crop_size - 1);
    }
    inside = (exact >= 0) & (exact <= last);
    const Value point = Select(inside, exact, 0);
    const auto index = [](const Value& whole) { return Cast(whole, DType::kInt32); };
    neighbors = {index(Floor(point)), index(Ceil(point)), point - Floor(point)};
    nearest = index(Builtin("round", {point}));
  }

  // From 0 at the box's first edge to 1 at its second.
  Value progress;
  Value inside, nearest;
  Neighbors neighbors;
};

Value CheckedBoxes(OpCall& call, int index) {
  const Value boxes = call.Input(index), box_index = call.Input(index + 1);
  if (boxes.size() == 0 && box_index.size() == 0) return Reshape(boxes, {0, 4});
  RequireRank(box_index, 1, "box_index");
  RequireShape(boxes, {box_index.size(), 4}, "boxes");
  call.Check(IsFinite(boxes), "Boxes contains at least one element that is not finite");
  return boxes;
}

struct Crops {
  // The boxes are the input `index`, and their image indices the next.
  Crops(OpCall& call, int index, const Dims& images, const Dims& size)
      : boxes(CheckedBoxes(call, index)),
        image(Reshape(call.Input(index + 1), {boxes.dim(0), 1, 1})),
        y(boxes, 1, images[1], size[0]),
        x(boxes, 2, images[2], size[1]),
        inside(y.inside & x.inside),
        shape(JoinDims({{boxes.dim(0)}, size, {images[3]}})) {
    call.Check((image >= 0) & (image < images[0]), "box_index has values outside [0, batch_size)",
               Code::kOutOfRange);
  }

  Cell CellsOf(const Value& images) const { return {images, image, y.neighbors, x.neighbors}; }

  Value boxes, image;
  Samples y, x;
  Value inside;
  Dims shape;
};

bool IsNearest(const OpCall& call) { return call.StringAttr("method") == "nearest"; }

Value CropAndResize(OpCall& call) {
  const Value images = call.Input(0);
  RequireImageShape(images.shape(), "image");
  const Crops crops(call, 1, images.shape(), HeightAndWidth(call, 3, "crop_size"));
  const Value values =
      IsNearest(call)
          ? Cast(At(images, {crops.image, crops.y.nearest, crops.x.nearest}), DType::kFloat32)
          : crops.CellsOf(images).Interpolate();
  return Select(ExpandDims(crops.inside, -1), values, call.FloatAttr("extrapolation_value"));
}

Crops CropsOfGradient(OpCall& call, int index, const Dims& images) {
  const Value dy = call.Input(0);
  RequireImageShape(dy.shape(), "grads");
  RequireImageShape(images, "image");
  Crops crops(call, index, images, SpatialDims(dy.shape()));
  RequireShape(dy, crops.shape, "grads");
  return crops;
}

Value ImageGradient(OpCall& call) {
  RequireShape(call.Input(3), {4}, "image_size");
  const Dims shape = call.Ints(3);
  const Crops crops = CropsOfGradient(call, 1, shape);
  const int64_t pixels = NumElements(SubDims(shape, 0, -1));
  const auto pixel = [&](const Value& row, const Value& column) {
    const Value flat = (Cast(crops.image, DType::kInt64) * shape[1] + row) * shape[2] + column;
    return Select(crops.inside, flat, -1);
  };
  const Value dy = Cast(call.Input(0), ComputeType(call.OutputType(0)));
  if (IsNearest(call)) {
    return Reshape(SegmentSum(dy, pixel(crops.y.nearest, crops.x.nearest), pixels), shape);
  }

  // Two new leading axes choose the top or bottom and the left or right neighbour.
  const Value is_bottom = Coordinate(2, 0, 5) == 1, is_right = Coordinate(2, 1, 5) == 1;
  const Neighbors &y = crops.y.neighbors, &x = crops.x.neighbors;
  const Value corners =
      pixel(Select(is_bottom, y.upper, y.lower), Select(is_right, x.upper, x.lower));
  const Value weights =
      Select(is_bottom, y.fraction, 1 - y.fraction) * Select(is_right, x.fraction, 1 - x.fraction);
  const Value shares = dy * Cast(ExpandDims(weights, -1), dy.dtype());
  return Reshape(SegmentSum(shares, corners, pixels), shape);
}

Value BoxesGradient(OpCall& call) {
  const Value dy = call.Input(0), images = call.Input(1);
  const Crops crops = CropsOfGradient(call, 2, images.shape());
  const Cell cell = crops.CellsOf(images);
  const auto per_point = [&](const Value& slope, int axis) {
    return Select(crops.inside, Sum(dy * slope, {3}), 0) * (images.dim(axis) - 1);
  };
  const Value down = per_point(
      Lerp(cell.bottom_left - cell.top_left, cell.bottom_right - cell.top_right, cell.across), 1);
  const Value across = per_point(
      Lerp(cell.top_right - cell.top_left, cell.bottom_right - cell.bottom_left, cell.down), 2);
  const Value terms = Stack({down * (1 - crops.y.progress), across * (1 - crops.x.progress),
                             down * crops.y.progress, across * crops.x.progress},
                            1);
  return Sum(terms, {2, 3});
}

TF_OPENCL_REGISTER_OPS {
  Register("CropAndResize", CropAndResize).Host({"crop_size"});
  Register("CropAndResizeGradImage", ImageGradient).Host({"image_size"});
  Register("CropAndResizeGradBoxes", BoxesGradient);
}

}  // namespace
}  // namespace tf_opencl::ops
