// Turns a device, the settings and the results of probes into the compiler's target.

#ifndef TF_OPENCL_CC_EXECUTOR_TARGETS_H_
#define TF_OPENCL_CC_EXECUTOR_TARGETS_H_

#include "cc/ir/computation.h"
#include "cc/runtime/device.h"
#include "cc/target/target.h"

namespace tf_opencl::executor {

// While the switch is on, no choice depends on a timing.
void SetDeterminismSwitch(bool (*is_on)());
bool NeedsDeterminism();

// Applies the settings that don't depend on a device.
void ApplySettings(compiler::Target& target);

// Without matrix units, since none has been probed.
compiler::Target UnprobedTarget(const runtime::Device& device, bool allow_tf32);

// With those that the computation might use. What else has been probed makes no difference.
compiler::Target TargetFor(runtime::Device& device, bool allow_tf32,
                           const ir::Computation& computation);

// Makes the probes that TargetFor would for large products of `dtype`, unless that has been done.
void ProbeAhead(runtime::Device& device, ir::DType dtype);

// The family that TF_OPENCL_TARGET names, or null. Throws if it names none.
const compiler::Family* ChosenFamily();

// Applies to plans that are made from now on.
void SetTuningTable(const runtime::Device& device, compiler::TuningTable table);

}  // namespace tf_opencl::executor

#endif  // TF_OPENCL_CC_EXECUTOR_TARGETS_H_
