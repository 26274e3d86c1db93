// Rewrites a computation into an equal one that suits the target.

#ifndef TF_OPENCL_CC_PASSES_PIPELINE_H_
#define TF_OPENCL_CC_PASSES_PIPELINE_H_

#include <functional>
#include <string_view>
#include <vector>

#include "cc/ir/computation.h"
#include "cc/target/target.h"

namespace tf_opencl::compiler {

struct Pass {
  std::string_view name;
  ir::Nodes (*run)(const ir::Nodes& roots, const Target& target);
};

// In their order.
const std::vector<Pass>& Pipeline();

// Is shown the computation as it was recorded, and after each pass.
using Observer = std::function<void(std::string_view stage, const ir::Computation&)>;

// Works on the current graph. If there is an observer, each stage is also verified.
ir::Computation RunPasses(ir::Computation computation, const Target& target,
                          const Observer& observer = {});

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_PASSES_PIPELINE_H_
