#include "cc/plugin/matrix_kernels.h"

#include "cc/ir/element.h"
#include "cc/plugin/abi/variants.h"
#include "cc/plugin/catalog.h"
#include "cc/plugin/kernel_builder.h"
#include "cc/plugin/tensor_invocation.h"

namespace tf_opencl::plugin {
namespace {

using abi::Tensor;

std::vector<Tensor> Unpacked(const std::vector<Tensor>& inputs) {
  std::vector<Tensor> parts;
  for (const Tensor& input : inputs) {
    const bool is_matrix = input.dtype() == ir::DType::kVariant;
    for (const Tensor& part : is_matrix ? abi::UnpackMatrix(input) : std::vector{input})
      parts.push_back(part);
  }
  return parts;
}

class MatrixKernel {
 public:
  explicit MatrixKernel(graph::NodeDef node)
      : function_(graph::Subgraph::Of(std::move(node), OpDefinitions())) {}

  void Compute(const abi::Context& context) {
    std::vector<Tensor> inputs;
    for (int i = 0; i < context.num_inputs(); ++i) inputs.push_back(context.Input(i));
    const std::vector<Tensor> outputs = Invoke(context, function_, Unpacked(inputs));
    // A matrix is always its op's only output.
    if (context.OutputType(0) == ir::DType::kVariant)
      return context.SetOutput(0, abi::PackMatrix(outputs));
    for (size_t i = 0; i < outputs.size(); ++i) context.SetOutput(i, outputs[i]);
  }

 private:
  executor::Function function_;
};

}  // namespace

void RegisterMatrixKernel(const std::string& op, const graph::KernelDef& kernel) {
  RegisterKernel<MatrixKernel>(op, kernel);
}

Tensor AddMatrices(const abi::Context& context, const Tensor& a, const Tensor& b) {
  const ir::DType dtype = abi::UnpackMatrix(a).back().dtype();
  const Tensor one = context.Allocate(dtype, {}, abi::Memory::kDevice);
  std::string bytes = ir::EncodeFloat(1, ir::RealType(dtype));
  bytes.resize(one.bytes());
  CopyBytes(one.data(), bytes.data(), bytes.size());
  return abi::PackMatrix(
      Invoke(context, SharedFunction("SparseMatrixAdd", "T", dtype), Unpacked({a, b, one, one})));
}

Tensor ZerosLikeMatrix(const abi::Context& context, const Tensor& x) {
  const abi::SparseMatrix matrix = abi::UnpackMatrix(x);
  return abi::PackMatrix(Invoke(
      context, SharedFunction("SparseMatrixZeros", "type", matrix.back().dtype()), {matrix[0]}));
}

}  // namespace tf_opencl::plugin
