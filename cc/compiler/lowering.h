// Rewrites a computation into an equal one that suits the device.

#ifndef TF_OPENCL_CC_COMPILER_LOWERING_H_
#define TF_OPENCL_CC_COMPILER_LOWERING_H_

#include "cc/compiler/computation.h"
#include "cc/compiler/target.h"

namespace tf_opencl::compiler {

// Afterwards the roots are distinct, and none is an input or a constant.
Computation Lower(Computation computation, const Target& target);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_COMPILER_LOWERING_H_
