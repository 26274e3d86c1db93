#include "cc/plugin/copy_kernels.h"

#include "cc/plugin/catalog.h"
#include "cc/plugin/kernel_builder.h"

namespace tf_opencl::plugin {
namespace {

void Assign(const abi::Context& context, const graph::NodeDef& node) {
  context.AssignReference(node.Get("use_locking").Bool(), node.Get("validate_shape").Bool());
}

void ParallelConcatStart(const abi::Context& context, const graph::NodeDef& node) {
  const std::optional<ir::Dims> shape = node.Get("shape").Shape();
  Require(shape.has_value(), "the shape of a parallel concatenation must be known");
  const ir::DType dtype = context.OutputType(0);
  context.SetOutput(0, context.Allocate(dtype, *shape, MemoryOf(dtype)));
}

void ParallelConcatUpdate(const abi::Context& context, const graph::NodeDef& node) {
  const abi::Tensor whole = context.Input(0), row = context.Input(1);
  const ir::Dims shape = whole.shape();
  const int64_t index = node.Get("loc").Int();
  Require(!shape.empty() && 0 <= index && index < shape[0], "a tensor of shape ", shape,
          " has no row ", index);
  Require(row.shape() == ir::WithDim(shape, 0, 1), "a tensor of shape ", row.shape(),
          " is no row of one of shape ", shape);
  CopyBytes(static_cast<char*>(whole.data()) + index * row.bytes(), row.data(), row.bytes());
  context.ReturnFirstInput();
}

}  // namespace

void RegisterCopyKernels() {
  // Doubles are copied even by a device that can't compute with them.
  for (ir::DType dtype : ops::kAllTypes.List()) {
    RegisterFunction<ParallelConcatStart>("_ParallelConcatStart",
                                          KernelFor("dtype", dtype, {"output"}));
    RegisterFunction<ParallelConcatUpdate>("_ParallelConcatUpdate",
                                           KernelFor("T", dtype, {"value", "update", "output"}));
  }
  for (ir::DType dtype : (AvailableTypes() - ir::DType::kInt32).List())
    RegisterFunction<Assign>("Assign", {{{"T", dtype}}, {}});
}

}  // namespace tf_opencl::plugin
