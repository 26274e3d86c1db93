// The executor's view of a kernel that TensorFlow is running.

#ifndef TF_OPENCL_CC_PLUGIN_KERNEL_INVOCATION_H_
#define TF_OPENCL_CC_PLUGIN_KERNEL_INVOCATION_H_

#include <optional>
#include <string>
#include <vector>

#include "cc/executor/function.h"
#include "cc/plugin/abi/context.h"
#include "cc/plugin/handles.h"
#include "cc/plugin/status.h"

namespace tf_opencl::plugin {

std::vector<int> VariableInputs(const graph::Subgraph& subgraph);

// It keeps the variables locked for as long as it lives.
class KernelInvocation : public executor::Invocation {
 public:
  KernelInvocation(const abi::Context& context, const graph::Subgraph& subgraph,
                   const std::vector<int>& variable_inputs, const Status& status);

  void Run(executor::Function& function);

  void* AllocateOutput(int output, ir::DType dtype, const ir::Dims& shape) override;
  void* ReuseOrAllocateOutput(int argument, int output, ir::DType, const ir::Dims& shape) override;
  const void* PrepareToAssign(int argument) override;
  void ForwardArgument(int argument, int output, ir::DType, const ir::Dims& shape) override;

 protected:
  abi::Tensor ValueOfVariable(int argument) const;

 private:
  size_t PositionOf(int argument) const;
  void AddVariable(const graph::Subgraph& subgraph);
  void Separate(const abi::LockedVariables::Variable& variable, const graph::Subgraph& subgraph);
  std::string MissingVariables() const;
  TensorHandle Input(int index) const;

  TF_OpKernelContext* context_;
  const Status& status_;
  const std::vector<int>& variable_inputs_;
  std::optional<abi::LockedVariables> variables_;
  size_t num_variables_ = 0;
  std::vector<abi::Tensor> copies_;
};

}  // namespace tf_opencl::plugin

#endif  // TF_OPENCL_CC_PLUGIN_KERNEL_INVOCATION_H_
