// Convolutions as products of views of sliding windows, which are never stored. A depthwise one is
// a sum over its taps. Shapes are as in cc/ir/convolution.h.

#ifndef TF_OPENCL_CC_PASSES_CONVOLUTION_DIRECT_H_
#define TF_OPENCL_CC_PASSES_CONVOLUTION_DIRECT_H_

#include <cstdint>

#include "cc/ir/window.h"
#include "cc/target/family.h"

namespace tf_opencl::compiler {

// How many zero channels to append to `x` so that its windows are loaded as whole vectors. The
// copy pays off for a large image that is read once for each tap, as in a network's first layer.
int64_t VectorPadding(const ir::Value& x, const ir::Window& window, int64_t groups,
                      const Costs& costs);

ir::Value DirectConvolve(const ir::Value& x, const ir::Value& filter, const ir::Window& window,
                         int64_t padding);
ir::Value DirectFilterGradient(const ir::Value& x, const ir::Value& dy, const ir::Window& window,
                               int64_t groups, int64_t padding);

// There are two ways to the input's gradient. One is a product that gives the gradient of every
// window, which is stored and then summed. The other is a convolution for each phase of the
// strides, with no multiplication by the zeros between them; those are left as nodes.
ir::Value InputGradient(const ir::Value& dy, const ir::Value& filter, const ir::Window& window,
                        int64_t groups, const Costs& costs);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_PASSES_CONVOLUTION_DIRECT_H_
