// The second step of fusion: gathers anchors into kernels, and lets variables be written in place.

#ifndef TF_OPENCL_CC_COMPILER_FUSION_H_
#define TF_OPENCL_CC_COMPILER_FUSION_H_

#include "cc/compiler/computation.h"
#include "cc/compiler/group.h"

namespace tf_opencl::compiler {

// The roots must be distinct, and none an input or a constant.
FusedGraph Fuse(const Computation& computation);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_COMPILER_FUSION_H_
