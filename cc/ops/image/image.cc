#include "cc/ops/image/image.h"

namespace tf_opencl::ops {

void RequireImageShape(const Dims& shape, const char* name) {
  Require(shape.size() == 4, name, " must be 4-dimensional, but has shape ", shape);
  Require(shape[1] > 0 && shape[2] > 0 && shape[1] <= INT32_MAX && shape[2] <= INT32_MAX, name,
          " must have a height and width between 1 and ", INT32_MAX, ", but has shape ", shape);
}

Dims HeightAndWidth(OpCall& call, int index, const char* name) {
  RequireShape(call.Input(index), {2}, name);
  const Dims size = call.Ints(index);
  Require(size[0] > 0 && size[1] > 0, name, " must be positive, but is ", size);
  return size;
}

Cell::Cell(const Value& images, const Value& image, const Neighbors& y, const Neighbors& x)
    : down(ExpandDims(y.fraction, -1)), across(ExpandDims(x.fraction, -1)) {
  const auto pixel = [&](const Value& row, const Value& column) {
    return Cast(At(images, {image, row, column}), DType::kFloat32);
  };
  top_left = pixel(y.lower, x.lower);
  top_right = pixel(y.lower, x.upper);
  bottom_left = pixel(y.upper, x.lower);
  bottom_right = pixel(y.upper, x.upper);
}

}  // namespace tf_opencl::ops
