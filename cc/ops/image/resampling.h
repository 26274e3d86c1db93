// Where each resizing method samples one axis of an image, and with what weights.
//
// These tables depend on sizes alone. They are made once for each plan, in the float32 steps that
// the CPU takes, so that a point on the border between two pixels falls on the same side.

#ifndef TF_OPENCL_CC_OPS_IMAGE_RESAMPLING_H_
#define TF_OPENCL_CC_OPS_IMAGE_RESAMPLING_H_

#include <cstdint>
#include <string>
#include <vector>

namespace tf_opencl::ops {

struct Tap {
  int32_t source;
  float weight;
};

// A sparse matrix: for each output position, the input positions that it sums.
using Resampling = std::vector<std::vector<Tap>>;

struct ResizedAxis {
  int64_t input, output;
  bool align_corners, half_pixel_centers;
};

// One tap each.
Resampling NearestResampling(const ResizedAxis& axis);
// Two taps each, the lower first.
Resampling BilinearResampling(const ResizedAxis& axis);
Resampling BicubicResampling(const ResizedAxis& axis);
Resampling AreaResampling(const ResizedAxis& axis);
// Throws kInvalidArgument unless `kernel` is one of ScaleAndTranslate's kernel types.
Resampling KernelResampling(int64_t input, int64_t output, float scale, float translation,
                            const std::string& kernel, bool antialias);

// The matrix of the gradient.
Resampling Transposed(const Resampling& resampling, int64_t input);

}  // namespace tf_opencl::ops

#endif  // TF_OPENCL_CC_OPS_IMAGE_RESAMPLING_H_
