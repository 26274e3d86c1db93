// From the IR and a target to a program. Nothing here touches a device, or reads a setting.

#ifndef TF_OPENCL_CC_COMPILER_COMPILE_H_
#define TF_OPENCL_CC_COMPILER_COMPILE_H_

#include "cc/compiler/program.h"
#include "cc/ir/computation.h"
#include "cc/passes/pipeline.h"
#include "cc/target/target.h"

namespace tf_opencl::compiler {

// Stands in the message with which Compile refuses a type that the chip lacks.
inline constexpr char kLacksType[] = " can't compute in ";

// The computation's graph must be the current one. Its inputs have slots below `num_inputs`, and
// no output or variable is empty.
Program Compile(const ir::Computation& computation, int num_inputs, const Target& target,
                const Observer& observer = {});

// The family's example chip, with all that probes would find on it.
Target ExampleTarget(const Family& family);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_COMPILER_COMPILE_H_
