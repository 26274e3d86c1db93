// Rewrites for a loop whose steps the host repeats, where each launch and each slow load counts as
// often as there are steps.

#ifndef TF_OPENCL_CC_PASSES_LOOP_LAUNCHES_H_
#define TF_OPENCL_CC_PASSES_LOOP_LAUNCHES_H_

#include <functional>

#include "cc/ir/loop.h"
#include "cc/target/target.h"

namespace tf_opencl::compiler {

// The loop's results. `close` gives those of the loop as it has become.
ir::Nodes WithCheaperSteps(ir::OpenLoop loop, const Target& target,
                           const std::function<ir::Nodes(const ir::OpenLoop&)>& close);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_PASSES_LOOP_LAUNCHES_H_
