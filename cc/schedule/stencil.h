// Convolutions with so few channels in a group that a work-item keeps its filter in registers.
// kernels/stencil/patch.cl tells how they run.

#ifndef TF_OPENCL_CC_SCHEDULE_STENCIL_H_
#define TF_OPENCL_CC_SCHEDULE_STENCIL_H_

#include <cstdint>
#include <optional>

#include "cc/ir/node.h"
#include "cc/target/target.h"

namespace tf_opencl::compiler {

// A convolution as the kernels see it. The input's gradient is one whose input is the output's
// gradient, spread out with gaps, and whose filter is reversed.
struct Stencil {
  // Tap t of output o lies at o * stride + t - before, and input i at i * spread.
  struct Axis {
    int64_t input, output, before;
    int taps, stride, spread;
  };

  // Nothing if it has dilations, or more than two axes.
  static std::optional<Stencil> Of(const ir::ConvolutionNode& convolution);

  int LiveRows() const;

  int64_t images, groups;
  int64_t depth, group_outputs;  // The channels of one group, in the input and in the output.
  Axis down, across;
};

struct StencilTiling {
  int64_t Patches(const Stencil& stencil) const { return stencil.images * bands * strips; }
  int64_t Parts(const Stencil& stencil) const;
  // The pixels in a part, if each is an equal stretch of them. Else 0.
  int64_t PartLength(const Stencil& stencil) const;

  int lanes, strip;
  int64_t strips = 0, band_rows = 0, bands = 0, part_patches = 0;
  // Only these depend on how large a work-group may be.
  int width = 0, team = 0, group_size = 0;
};

// Nothing if the filter doesn't fit. A name such as "stencil 2x7 /14" asks for the lanes, the strip
// and the rows of a band.
std::optional<StencilTiling> ChooseTiling(const ir::ConvolutionNode& convolution, ir::DType dtype,
                                          const Target& target);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_SCHEDULE_STENCIL_H_
