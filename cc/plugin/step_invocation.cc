#include "cc/plugin/step_invocation.h"

#include <algorithm>

#include "cc/plugin/device_memory.h"

namespace tf_opencl::plugin {

bool Outcome::GoesOn() const {
  const abi::Tensor& condition = outputs.back().tensor;
  Require(condition.shape().empty(), "The second input must be a scalar, but it has shape ",
          condition.shape());
  return late ? late->Get() : *static_cast<const char*>(condition.data()) != 0;
}

StepInvocation::StepInvocation(const abi::Context& context, const graph::Subgraph& subgraph,
                               const std::vector<int>& variable_inputs, const Status& status,
                               const Carried& carried, const std::vector<int>& wanted)
    : KernelInvocation(context, subgraph, variable_inputs, status),
      context_(context),
      subgraph_(subgraph),
      carried_(carried),
      wanted_(wanted) {
  outcome.outputs.resize(subgraph.outputs.size());
  for (const auto& [input, value] : carried)
    arguments[input] = {value.tensor.dtype(), value.tensor.shape(), value.tensor.data()};
}

void* StepInvocation::AllocateOutput(int output, ir::DType dtype, const ir::Dims& shape) {
  const bool on_host = subgraph_.outputs[output].in_host_memory;
  const abi::Memory memory = on_host ? abi::Memory::kHost : abi::Memory::kDevice;
  return (outcome.outputs[output] = {context_.Allocate(dtype, shape, memory), true}).tensor.data();
}

void* StepInvocation::ReuseOrAllocateOutput(int argument, int output, ir::DType dtype,
                                            const ir::Dims& shape) {
  const auto old = carried_.find(argument);
  if (old == carried_.end() || !old->second.is_private || arguments[argument].shape != shape)
    return AllocateOutput(output, dtype, shape);
  if (std::count(wanted_.begin(), wanted_.end(), argument)) RequireCertainty();
  return (outcome.outputs[output] = old->second).tensor.data();
}

const void* StepInvocation::PrepareToAssign(int argument) {
  RequireCertainty();
  return KernelInvocation::PrepareToAssign(argument);
}

void StepInvocation::ForwardArgument(int argument, int output, ir::DType dtype,
                                     const ir::Dims& shape) {
  const abi::Tensor source = arguments[argument].variable ? ValueOfVariable(argument)
                             : carried_.count(argument)   ? carried_.at(argument).tensor
                                                          : context_.Input(argument);
  if (source.dtype() == dtype && source.shape() == shape) {
    outcome.outputs[output] = {source, false};
  } else {
    CopyBytes(AllocateOutput(output, dtype, shape), source.data(), source.bytes());
  }
}

void StepInvocation::Download(int output, void* destination, runtime::Buffer source,
                              int64_t bytes) {
  if (output + 1 < static_cast<int>(subgraph_.outputs.size()))
    return KernelInvocation::Download(output, destination, source, bytes);
  outcome.late = device.queue().DownloadLater(source);
}

}  // namespace tf_opencl::plugin
