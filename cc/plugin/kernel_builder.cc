#include "cc/plugin/kernel_builder.h"

#include "cc/plugin/handles.h"

namespace tf_opencl::plugin {

abi::Memory MemoryOf(ir::DType dtype) {
  return dtype == ir::DType::kInt32 ? abi::Memory::kHost : abi::Memory::kDevice;
}

graph::KernelDef KernelFor(const std::string& attribute, ir::DType dtype,
                           const std::vector<std::string>& typed,
                           std::vector<std::string> host_arguments) {
  if (MemoryOf(dtype) == abi::Memory::kHost)
    host_arguments.insert(host_arguments.end(), typed.begin(), typed.end());
  return {{{attribute, dtype}}, std::move(host_arguments)};
}

graph::NodeDef NodeOf(TF_OpKernelConstruction* construction) {
  const Status status;
  const BufferHandle node(TF_OpKernelConstruction_GetNodeDef(construction, status.get()));
  status.ThrowIfError();
  return graph::NodeDef::Parse(Contents(*node));
}

}  // namespace tf_opencl::plugin
