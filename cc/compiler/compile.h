// From the IR to a plan.

#ifndef TF_OPENCL_CC_COMPILER_COMPILE_H_
#define TF_OPENCL_CC_COMPILER_COMPILE_H_

#include <memory>
#include <string>

#include "cc/compiler/computation.h"
#include "cc/compiler/plan.h"
#include "cc/compiler/target.h"

namespace tf_opencl::compiler {

// The computation's graph must be the current one. Its inputs have slots below `num_inputs`, and
// no output or variable is empty. If `listing` is given, it receives the launches and the source.
std::unique_ptr<Plan> Compile(const Computation& computation, int num_inputs, const Target& target,
                              std::string* listing = nullptr);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_COMPILER_COMPILE_H_
