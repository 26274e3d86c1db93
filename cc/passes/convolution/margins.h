// Keras pads an image with a layer of its own before a strided convolution, and so crops the
// image's gradient after it. A stencil does both better as part of its window: its loads need no
// further guards, and its epilogue lines up with the gradient's readers.

#ifndef TF_OPENCL_CC_PASSES_CONVOLUTION_MARGINS_H_
#define TF_OPENCL_CC_PASSES_CONVOLUTION_MARGINS_H_

#include "cc/ir/node.h"

namespace tf_opencl::compiler {

// Takes such views into the windows of grouped convolutions with two axes.
ir::Nodes AbsorbMargins(const ir::Nodes& roots);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_PASSES_CONVOLUTION_MARGINS_H_
