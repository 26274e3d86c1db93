// Makes kernels out of classes and functions that may throw.

#ifndef TF_OPENCL_CC_PLUGIN_KERNEL_BUILDER_H_
#define TF_OPENCL_CC_PLUGIN_KERNEL_BUILDER_H_

#include <string>

#include "cc/graph/signature.h"
#include "cc/plugin/abi/context.h"
#include "cc/plugin/abi/registration.h"
#include "cc/plugin/kernel_context.h"

namespace tf_opencl::plugin {

// Where a kernel's inputs and outputs of this type are: TensorFlow keeps int32 on the host.
abi::Memory MemoryOf(ir::DType dtype);
// A kernel for one value of a type attribute. `typed` names the arguments of that type.
graph::KernelDef KernelFor(const std::string& attribute, ir::DType dtype,
                           const std::vector<std::string>& typed,
                           std::vector<std::string> host_arguments = {});

graph::NodeDef NodeOf(TF_OpKernelConstruction* construction);

// `Kernel` is constructed from a graph::NodeDef, and has `void Compute(const abi::Context&)`.
// Either may throw.
template <typename Kernel>
void RegisterKernel(const std::string& op, const graph::KernelDef& kernel) {
  const auto create = [](TF_OpKernelConstruction* construction) -> void* {
    Kernel* made = nullptr;
    const Status outcome;
    Guard(outcome.get(), [&] { made = new Kernel(NodeOf(construction)); });
    if (!outcome.ok()) TF_OpKernelConstruction_Failure(construction, outcome.get());
    return made;
  };
  const auto compute = [](void* self, TF_OpKernelContext* context) {
    Report(context, [&] { static_cast<Kernel*>(self)->Compute(abi::Context(context)); });
  };
  const auto destroy = [](void* self) { delete static_cast<Kernel*>(self); };
  abi::RegisterCallbacks(op, kernel.types, kernel.host_arguments, {create, compute, destroy});
}

// For a kernel that is one function.
template <void kCompute(const abi::Context&, const graph::NodeDef&)>
void RegisterFunction(const std::string& op, const graph::KernelDef& kernel) {
  struct Kernel {
    explicit Kernel(graph::NodeDef node) : node(std::move(node)) {}
    void Compute(const abi::Context& context) const { kCompute(context, node); }
    const graph::NodeDef node;
  };
  RegisterKernel<Kernel>(op, kernel);
}

}  // namespace tf_opencl::plugin

#endif  // TF_OPENCL_CC_PLUGIN_KERNEL_BUILDER_H_
