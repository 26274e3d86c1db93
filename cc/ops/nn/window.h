// Sliding windows in any number of dimensions, for convolutions, pooling and patches.
// Tensors here are [batch, spatial axes..., channels].

#ifndef TF_OPENCL_CC_OPS_NN_WINDOW_H_
#define TF_OPENCL_CC_OPS_NN_WINDOW_H_

#include <cstdint>

#include "cc/ir/window.h"
#include "cc/ops/op_call.h"

namespace tf_opencl::ops {

// Converts between an op's data_format and channels-last order. Both directions are views.
class Layout {
 public:
  // Requires `rank` spatial axes of all that it converts.
  Layout(const OpCall& call, int rank);

  int rank() const { return rank_; }
  Value ToChannelsLast(const Value& x, const char* name) const;
  Dims ToChannelsLast(Dims dims, const char* name) const;
  Value FromChannelsLast(const Value& x) const;
  // The spatial entries of a list such as `strides`. Raises `code` unless the others are 1.
  Dims SpatialEntries(const Dims& list, const char* name, Code code) const;

 private:
  int rank_;
  bool channels_first_;
};

// A channels-last shape without its batch and channels.
inline Dims SpatialDims(const Dims& shape) { return SubDims(shape, 1, -1); }

// `side` is 0 for the padding before each spatial axis, and 1 for that after it. Zeros unless the
// padding is EXPLICIT.
Dims ExplicitPadding(const OpCall& call, const Layout& layout, int side);

// Applies the op's `padding` and `explicit_paddings`. No `dilations` means none.
Window MakeWindow(const OpCall& call, const Layout& layout, const Dims& input, const Dims& taps,
                  const Dims& strides, const Dims& dilations = {});

// 0, 1, ... along `axis` of a tensor whose other `rank` - 1 axes have size 1.
Value Coordinate(int64_t size, int axis, int rank, DType dtype = DType::kInt32);

}  // namespace tf_opencl::ops

#endif  // TF_OPENCL_CC_OPS_NN_WINDOW_H_
