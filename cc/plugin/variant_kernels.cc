#include "cc/plugin/variant_kernels.h"

#include "cc/plugin/abi/variants.h"
#include "cc/plugin/kernel_builder.h"
#include "cc/plugin/matrix_kernels.h"
#include "cc/plugin/tensor_arithmetic.h"
#include "cc/plugin/tensor_invocation.h"

namespace tf_opencl::plugin {
namespace {

using abi::Tensor;

// No other variant reaches the callbacks.
bool IsMatrix(const Tensor& x) { return x.dtype() == ir::DType::kVariant; }

void AddN(const abi::Context& context, const graph::NodeDef&) {
  const auto add = [&](const Tensor& a, const Tensor& b) {
    return (IsMatrix(a) && IsMatrix(b) ? AddMatrices : AddTensors)(context, a, b);
  };
  Tensor sum = context.Input(0);
  for (int i = 1; i < context.num_inputs(); ++i)
    sum = abi::AddVariants(context, sum, context.Input(i), add);
  context.SetOutput(0, sum);
}

void ZerosLike(const abi::Context& context, const graph::NodeDef&) {
  const auto zeros_like = [&](const Tensor& x) {
    return (IsMatrix(x) ? ZerosLikeMatrix : ZerosLikeTensor)(context, x);
  };
  context.SetOutput(0, abi::ZerosLikeVariant(context, context.Input(0), zeros_like));
}

// Of all variants, only a sparse matrix has a conjugate.
void Conj(const abi::Context& context, const graph::NodeDef&) {
  abi::SparseMatrix matrix = abi::UnpackMatrix(context.Input(0));
  Tensor& values = matrix.back();
  if (ir::IsComplex(values.dtype()))
    values = Invoke(context, SharedFunction("Conj", "T", values.dtype()), {values})[0];
  context.SetOutput(0, abi::PackMatrix(matrix));
}

}  // namespace

void RegisterVariantKernels() {
  const graph::KernelDef kernel = {{{"T", ir::DType::kVariant}}, {}};
  RegisterFunction<AddN>("AddN", kernel);
  RegisterFunction<Conj>("Conj", kernel);
  RegisterFunction<ZerosLike>("ZerosLike", kernel);
}

}  // namespace tf_opencl::plugin
