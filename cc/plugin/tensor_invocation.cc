#include "cc/plugin/tensor_invocation.h"

#include <map>
#include <memory>
#include <mutex>

#include "cc/plugin/catalog.h"
#include "cc/plugin/doubles.h"
#include "cc/plugin/kernel_context.h"

namespace tf_opencl::plugin {
namespace {

class TensorInvocation : public executor::Invocation {
 public:
  TensorInvocation(const abi::Context& context, const graph::Subgraph& subgraph,
                   const std::vector<abi::Tensor>& inputs)
      : Invocation(DeviceOf(context.get(), Status()), /*allow_tf32=*/false),
        outputs(subgraph.outputs.size()),
        context_(context),
        subgraph_(subgraph),
        inputs_(inputs) {
    for (const abi::Tensor& x : inputs) arguments.push_back({x.dtype(), x.shape(), x.data()});
  }

  void* AllocateOutput(int output, ir::DType dtype, const ir::Dims& shape) override {
    const bool on_host = subgraph_.outputs[output].in_host_memory;
    outputs[output] =
        context_.Allocate(dtype, shape, on_host ? abi::Memory::kHost : abi::Memory::kDevice);
    return outputs[output].data();
  }

  void ForwardArgument(int argument, int output, ir::DType dtype, const ir::Dims& shape) override {
    const abi::Tensor& input = inputs_[argument];
    if (input.dtype() == dtype && input.shape() == shape) {
      outputs[output] = input;
    } else {
      CopyBytes(AllocateOutput(output, dtype, shape), input.data(), input.bytes());
    }
  }

  std::vector<abi::Tensor> outputs;

 private:
  const abi::Context& context_;
  const graph::Subgraph& subgraph_;
  const std::vector<abi::Tensor>& inputs_;
};

}  // namespace

executor::Function& SharedFunction(const std::string& op, const std::string& attribute,
                                   ir::DType dtype) {
  static std::mutex mutex;
  static auto& functions =
      *new std::map<std::pair<std::string, ir::DType>, std::unique_ptr<executor::Function>>;
  std::lock_guard lock(mutex);
  std::unique_ptr<executor::Function>& function = functions[{op, dtype}];
  if (!function) {
    graph::NodeDef node;
    node.name = node.op = op;
    node.attributes[attribute] = graph::Attribute::OfType(dtype);
    graph::Subgraph subgraph = graph::Subgraph::Of(std::move(node), OpDefinitions());
    for (auto* ports : {&subgraph.inputs, &subgraph.outputs}) {
      for (graph::Port& port : *ports) port.in_host_memory &= port.dtype != dtype;
    }
    function = std::make_unique<executor::Function>(std::move(subgraph));
  }
  return *function;
}

std::vector<abi::Tensor> Invoke(const abi::Context& context, executor::Function& function,
                                const std::vector<abi::Tensor>& inputs) {
  TensorInvocation invocation(context, function.subgraph(), inputs);
  RunWhereAble(function, invocation);
  return std::move(invocation.outputs);
}

}  // namespace tf_opencl::plugin
