#include "cc/plugin/kernel_adapter.h"

#include <memory>
#include <vector>

#include "cc/executor/function.h"
#include "cc/plugin/catalog.h"
#include "cc/plugin/handles.h"
#include "cc/plugin/kernel_context.h"
#include "tensorflow/c/kernels_experimental.h"

// The C API has no call for these switches, but the framework library exports them.
namespace tsl {
bool tensor_float_32_execution_enabled();
bool OpDeterminismRequired();
}  // namespace tsl

namespace tf_opencl::plugin {
namespace {

// TensorFlow calls this before it lets a variable be changed whose tensor is also held elsewhere.
void CopyTensor(TF_OpKernelContext* context, TF_Tensor* from, TF_Tensor* to) {
  const TensorHandle source(from), destination(to);
  Report(context, [&] {
    if (TF_TensorElementCount(from) == 0) return;
    runtime::Device& device = DeviceOf(context, Status());
    device.queue().Copy(device.memory().Resolve(TF_TensorData(to)),
                        device.memory().Resolve(TF_TensorData(from)), TF_TensorByteSize(from));
  });
}

class KernelInvocation : public executor::Invocation {
 public:
  KernelInvocation(TF_OpKernelContext* context, const graph::Subgraph& subgraph,
                   const Status& status)
      : Invocation(DeviceOf(context, status), tsl::tensor_float_32_execution_enabled()),
        context_(context),
        status_(status) {
    LockVariables(subgraph);
    arguments.reserve(subgraph.inputs.size());
    for (size_t i = 0; i < subgraph.inputs.size(); ++i) {
      // The context or the locked variable keeps the memory alive. Holding on to the tensor would
      // make TensorFlow copy a variable that is passed twice.
      const TensorHandle tensor =
          subgraph.inputs[i].dtype == ir::DType::kResource ? Variable(i) : Input(i);
      const ir::DType dtype = arguments.emplace_back(ArgumentOf(tensor.get())).dtype;
      Require(ir::IsNumeric(dtype), "input ", i, " can't be of type ", dtype);
    }
  }

  void* AllocateOutput(int output, ir::DType dtype, const ir::Dims& shape) override {
    const TensorHandle tensor(
        TF_AllocateOutput(context_, output, static_cast<TF_DataType>(dtype), shape.data(),
                          Rank(shape), ir::NumElements(shape) * ir::SizeOf(dtype), status_.get()));
    status_.ThrowIfError();
    return TF_TensorData(tensor.get());
  }

  void ForwardArgument(int argument, int output, ir::DType dtype, const ir::Dims& shape) override {
    const auto type = static_cast<TF_DataType>(dtype);
    const int64_t nothing = 0;
    const TensorHandle view(TF_AllocateTensor(type, &nothing, 1, 0));
    TF_TensorBitcastFrom(Input(argument).get(), type, view.get(), shape.data(), Rank(shape),
                         status_.get());
    status_.ThrowIfError();
    TF_SetOutput(context_, output, view.get(), status_.get());
    status_.ThrowIfError();
  }

 private:
  // TensorFlow aborts on a longer shape.
  static int Rank(const ir::Dims& shape) {
    Require(shape.size() <= 254, "a tensor can't have ", shape.size(), " dimensions");
    return static_cast<int>(shape.size());
  }

  void LockVariables(const graph::Subgraph& subgraph) {
    std::vector<int> variables;
    for (size_t i = 0; i < subgraph.inputs.size(); ++i) {
      if (subgraph.inputs[i].dtype == ir::DType::kResource) variables.push_back(i);
    }
    if (variables.empty()) return;
    TF_VariableInputLockHolder* locks = nullptr;
    TF_MaybeLockVariableInputMutexesInOrder(context_, /*do_lock=*/true, /*sparse=*/false,
                                            variables.data(), variables.size(), CopyTensor, &locks,
                                            status_.get());
    locks_.reset(locks);
    status_.ThrowIfError();
  }

  TensorHandle Input(int index) const {
    TF_Tensor* tensor = nullptr;
    TF_GetInput(context_, index, &tensor, status_.get());
    status_.ThrowIfError();
    return TensorHandle(tensor);
  }

  TensorHandle Variable(int index) const {
    TF_Tensor* tensor = nullptr;
    TF_GetInputTensorFromVariable(context_, index, /*lock_held=*/true, /*isVariantType=*/false,
                                  /*sparse=*/false, CopyTensor, &tensor, status_.get());
    status_.ThrowIfError();
    // TensorFlow has then put its own, more telling, error into the context.
    if (!tensor) Fail(Code::kFailedPrecondition, "input ", index, " is not a variable that exists");
    return TensorHandle(tensor);
  }

  TF_OpKernelContext* context_;
  const Status& status_;
  std::unique_ptr<TF_VariableInputLockHolder, Deleter<TF_ReleaseVariableInputLockHolder>> locks_;
};

// As on the CPU, this is checked once, when the kernel is made.
void RequireRepeatable(const graph::Subgraph& subgraph) {
  const graph::Subgraph::Step& step = subgraph.steps.at(0);
  if (!tsl::OpDeterminismRequired() || !step.spec->stateful || !step.node.Find("seed")) return;
  Require(step.node.Get("seed").Int() != 0 || step.node.Get("seed2").Int() != 0, step.node.op,
          " needs a seed when determinism is enabled; call tf.random.set_seed");
}

void* Create(TF_OpKernelConstruction* construction) {
  executor::Function* function = nullptr;
  const Status outcome;
  Guard(outcome.get(), [&] {
    const Status status;
    const BufferHandle node(TF_OpKernelConstruction_GetNodeDef(construction, status.get()));
    status.ThrowIfError();
    auto subgraph = graph::Subgraph::Of(graph::NodeDef::Parse(Contents(*node)), OpDefinitions());
    RequireRepeatable(subgraph);
    function = new executor::Function(std::move(subgraph));
  });
  if (!outcome.ok()) TF_OpKernelConstruction_Failure(construction, outcome.get());
  return function;
}

void Compute(void* kernel, TF_OpKernelContext* context) {
  Report(context, [&] {
    auto& function = *static_cast<executor::Function*>(kernel);
    const Status status;
    KernelInvocation invocation(context, function.subgraph(), status);
    function.Run(invocation);
  });
}

void Delete(void* kernel) { delete static_cast<executor::Function*>(kernel); }

}  // namespace

void RegisterKernel(const std::string& op, const graph::KernelDef& kernel) {
  const Status status;
  std::unique_ptr<TF_KernelBuilder, Deleter<TF_DeleteKernelBuilder>> builder(
      TF_NewKernelBuilder(op.c_str(), kDeviceType, Create, Compute, Delete));
  for (const auto& [attribute, dtype] : kernel.types) {
    TF_KernelBuilder_TypeConstraint(builder.get(), attribute.c_str(),
                                    static_cast<TF_DataType>(dtype), status.get());
    status.ThrowIfError();
  }
  for (const std::string& argument : kernel.host_arguments)
    TF_KernelBuilder_HostMemory(builder.get(), argument.c_str());
  TF_RegisterKernelBuilder("OpenclKernel", builder.release(), status.get());
  status.ThrowIfError();
}

}  // namespace tf_opencl::plugin
