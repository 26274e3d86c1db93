// What the image ops share. Images are [batch, height, width, channels].

#ifndef TF_OPENCL_CC_OPS_IMAGE_IMAGE_H_
#define TF_OPENCL_CC_OPS_IMAGE_IMAGE_H_

#include "cc/ops/op_call.h"

namespace tf_opencl::ops {

// Requires rank 4 and a positive height and width.
void RequireImageShape(const Dims& shape, const char* name);

// The input `index`, which must hold a positive height and width.
Dims HeightAndWidth(OpCall& call, int index, const char* name);

// In this form equal neighbours give exactly their value, which matters once it is truncated.
inline Value Lerp(const Value& from, const Value& to, const Value& fraction) {
  return from + (to - from) * fraction;
}

// The two pixels between which points fall along one axis, and how far they are from the first.
struct Neighbors {
  Value lower, upper, fraction;
};

// The four pixels around each point, as float32. The indices broadcast to [images, rows, columns].
struct Cell {
  Cell(const Value& images, const Value& image, const Neighbors& y, const Neighbors& x);

  Value top_left, top_right, bottom_left, bottom_right;
  // With an axis for the channels.
  Value down, across;

  Value Interpolate() const {
    return Lerp(Lerp(top_left, top_right, across), Lerp(bottom_left, bottom_right, across), down);
  }
};

}  // namespace tf_opencl::ops

#endif  // TF_OPENCL_CC_OPS_IMAGE_IMAGE_H_
