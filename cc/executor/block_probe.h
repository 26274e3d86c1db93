// Whether to use one of AMD's or Intel's forms, none of which has been timed on its own chips.

#ifndef TF_OPENCL_CC_EXECUTOR_BLOCK_PROBE_H_
#define TF_OPENCL_CC_EXECUTOR_BLOCK_PROBE_H_

#include "cc/runtime/device.h"
#include "cc/target/target.h"

namespace tf_opencl::executor {

// Whether a condition holds for the preprocessor of the device's compiler.
bool CompilerMeets(runtime::Device& device, const std::string& condition);

// Lets the target use the form for operands of `dtype`, if the driver has its instruction, its
// products are exact, and it outruns the plain forms or timings are ruled out. A device that only
// stands in for the target's family emulates an instruction that it lacks, however slow that is.
// The first call for each form and type waits for the device.
void AddBlockForm(runtime::Device& device, const compiler::Form& form, ir::DType dtype,
                  compiler::Target& target);

}  // namespace tf_opencl::executor

#endif  // TF_OPENCL_CC_EXECUTOR_BLOCK_PROBE_H_
