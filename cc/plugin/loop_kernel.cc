#include "cc/plugin/loop_kernel.h"

#include <algorithm>
#include <map>

#include "cc/executor/interrupts.h"
#include "cc/graph/stepping.h"
#include "cc/plugin/catalog.h"
#include "cc/plugin/device_memory.h"
#include "cc/plugin/kernel_builder.h"
#include "cc/plugin/kernel_invocation.h"

namespace tf_opencl::plugin {
namespace {

struct Value {
  abi::Tensor tensor;
  bool is_private;  // Nobody else sees it, so a step may change it in place.
};
using Carried = std::map<int, Value>;  // By the input that it replaces.

class StepInvocation : public KernelInvocation {
 public:
  StepInvocation(const abi::Context& context, const graph::Subgraph& subgraph,
                 const std::vector<int>& variable_inputs, const Status& status,
                 const Carried& carried)
      : KernelInvocation(context, subgraph, variable_inputs, status),
        outputs(subgraph.outputs.size()),
        context_(context),
        subgraph_(subgraph),
        carried_(carried) {
    for (const auto& [input, value] : carried)
      arguments[input] = {value.tensor.dtype(), value.tensor.shape(), value.tensor.data()};
  }

  void* AllocateOutput(int output, ir::DType dtype, const ir::Dims& shape) override {
    const bool on_host = subgraph_.outputs[output].in_host_memory;
    const abi::Memory memory = on_host ? abi::Memory::kHost : abi::Memory::kDevice;
    outputs[output] = {context_.Allocate(dtype, shape, memory), true};
    return outputs[output].tensor.data();
  }

  void* ReuseOrAllocateOutput(int argument, int output, ir::DType dtype,
                              const ir::Dims& shape) override {
    const auto old = carried_.find(argument);
    if (old == carried_.end() || !old->second.is_private || arguments[argument].shape != shape)
      return AllocateOutput(output, dtype, shape);
    return (outputs[output] = old->second).tensor.data();
  }

  void ForwardArgument(int argument, int output, ir::DType dtype, const ir::Dims& shape) override {
    const abi::Tensor source = arguments[argument].variable ? ValueOfVariable(argument)
                               : carried_.count(argument)   ? carried_.at(argument).tensor
                                                            : context_.Input(argument);
    if (source.dtype() == dtype && source.shape() == shape) {
      outputs[output] = {source, false};
    } else {
      CopyBytes(AllocateOutput(output, dtype, shape), source.data(), source.bytes());
    }
  }

  std::vector<Value> outputs;

 private:
  const abi::Context& context_;
  const graph::Subgraph& subgraph_;
  const Carried& carried_;
};

class LoopKernel {
 public:
  explicit LoopKernel(const graph::NodeDef& node)
      : LoopKernel(graph::SteppedLoop::Of(node, OpDefinitions())) {}

  void Compute(const abi::Context& context) {
    Carried carried;
    for (int input : inputs_) {
      const bool is_private = context.MayOverwrite(input);
      carried[input] = {context.Input(input), is_private};
    }
    executor::InterruptWatch watch;
    for (executor::Function* next = &condition_; Run(*next, context, carried); next = &step_) {
      watch.Check();
      if (context.IsCancelled()) Fail(Code::kCancelled, "a loop was cancelled");
    }
    for (size_t i = 0; i < inputs_.size(); ++i) context.SetOutput(i, carried[inputs_[i]].tensor);
  }

 private:
  explicit LoopKernel(graph::SteppedLoop loop)
      : condition_(std::move(loop.condition)),
        step_(std::move(loop.step)),
        inputs_(std::move(loop.carried)),
        variable_inputs_(VariableInputs(step_.subgraph())) {}

  // Whether another step follows. Between steps the variables are free, since a loop may be waiting
  // for another thread to write one.
  bool Run(executor::Function& function, const abi::Context& context, Carried& carried) {
    const Status status;
    StepInvocation invocation(context, function.subgraph(), variable_inputs_, status, carried);
    invocation.Run(function);
    const std::vector<Value>& outputs = invocation.outputs;
    for (size_t i = 0; i + 1 < outputs.size(); ++i) carried[inputs_[i]] = outputs[i];
    const abi::Tensor& goes_on = outputs.back().tensor;
    Require(goes_on.shape().empty(), "The second input must be a scalar, but it has shape ",
            goes_on.shape());
    return *static_cast<const char*>(goes_on.data()) != 0;
  }

  executor::Function condition_, step_;
  const std::vector<int> inputs_;  // That the carried values replace, in the order of the outputs.
  const std::vector<int> variable_inputs_;
};

}  // namespace

void RegisterLoopKernel(const graph::KernelDef& kernel) {
  RegisterKernel<LoopKernel>(graph::kLoopOp, kernel);
}

}  // namespace tf_opencl::plugin
