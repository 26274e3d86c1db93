// Runs an op on tensors that are not the running kernel's own inputs and outputs.

#ifndef TF_OPENCL_CC_PLUGIN_TENSOR_INVOCATION_H_
#define TF_OPENCL_CC_PLUGIN_TENSOR_INVOCATION_H_

#include <vector>

#include "cc/executor/function.h"
#include "cc/plugin/abi/context.h"

namespace tf_opencl::plugin {

// The process's one function for an op that has a single attribute, a type. Its arguments of that
// type are on the device, even if that is int32.
executor::Function& SharedFunction(const std::string& op, const std::string& attribute,
                                   ir::DType dtype);

// Each tensor is in the memory that the function's Port for it names.
std::vector<abi::Tensor> Invoke(const abi::Context& context, executor::Function& function,
                                const std::vector<abi::Tensor>& inputs);

}  // namespace tf_opencl::plugin

#endif  // TF_OPENCL_CC_PLUGIN_TENSOR_INVOCATION_H_
