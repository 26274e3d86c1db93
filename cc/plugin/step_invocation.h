// One run of a stepped loop's condition, or of a step.

#ifndef TF_OPENCL_CC_PLUGIN_STEP_INVOCATION_H_
#define TF_OPENCL_CC_PLUGIN_STEP_INVOCATION_H_

#include <map>
#include <memory>
#include <vector>

#include "cc/plugin/kernel_invocation.h"
#include "cc/runtime/late_flag.h"

namespace tf_opencl::plugin {

struct CarriedValue {
  abi::Tensor tensor;
  bool is_private = false;  // Nobody else sees it, so a step may change it in place.
};
using Carried = std::map<int, CarriedValue>;  // By the input that it replaces.

// What a step leaves. The device may still be working on it.
struct Outcome {
  // Waits for the device if that computes it.
  bool GoesOn() const;

  std::vector<CarriedValue> outputs;  // The last is the condition, unless that comes late.
  std::unique_ptr<runtime::LateFlag> late;
};

// If it is tentative, it also refuses to write a variable, or over an input that is `wanted`.
class StepInvocation : public KernelInvocation {
 public:
  StepInvocation(const abi::Context& context, const graph::Subgraph& subgraph,
                 const std::vector<int>& variable_inputs, const Status& status,
                 const Carried& carried, const std::vector<int>& wanted);

  void* AllocateOutput(int output, ir::DType dtype, const ir::Dims& shape) override;
  void* ReuseOrAllocateOutput(int argument, int output, ir::DType dtype,
                              const ir::Dims& shape) override;
  const void* PrepareToAssign(int argument) override;
  void ForwardArgument(int argument, int output, ir::DType dtype, const ir::Dims& shape) override;
  void Download(int output, void* destination, runtime::Buffer source, int64_t bytes) override;

  Outcome outcome;

 private:
  const abi::Context& context_;
  const graph::Subgraph& subgraph_;
  const Carried& carried_;
  const std::vector<int>& wanted_;
};

}  // namespace tf_opencl::plugin

#endif  // TF_OPENCL_CC_PLUGIN_STEP_INVOCATION_H_
