// The second step of fusion: gathers anchors into kernels, and lets variables be written in place.

#ifndef TF_OPENCL_CC_SCHEDULE_FUSION_H_
#define TF_OPENCL_CC_SCHEDULE_FUSION_H_

#include "cc/ir/computation.h"
#include "cc/schedule/group.h"
#include "cc/target/target.h"

namespace tf_opencl::compiler {

// Gives each root a node of its own, which is neither an input nor a constant.
ir::Computation WithOwnRoots(ir::Computation computation);

// Takes a result of that.
FusedGraph Fuse(const ir::Computation& computation, const Target& target);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_SCHEDULE_FUSION_H_
