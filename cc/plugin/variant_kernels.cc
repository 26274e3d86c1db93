// TensorFlow unpacks the variants and calls back for each tensor inside, which is in device memory
// even if it is int32. Whatever its header says, TensorFlow 2.22 deletes those tensors itself.

#include "cc/plugin/variant_kernels.h"

#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "cc/executor/function.h"
#include "cc/plugin/catalog.h"
#include "cc/plugin/kernel_context.h"
#include "tensorflow/c/kernels_experimental.h"

namespace tf_opencl::plugin {
namespace {

executor::Function& Addition(ir::DType dtype) {
  static std::mutex mutex;
  static auto& functions = *new std::map<ir::DType, std::unique_ptr<executor::Function>>;
  std::lock_guard lock(mutex);
  std::unique_ptr<executor::Function>& function = functions[dtype];
  if (!function) {
    graph::NodeDef node;
    node.name = "AddN";
    node.op = "AddV2";
    node.attributes["T"] = graph::Attribute::OfType(dtype);
    graph::Subgraph sum = graph::Subgraph::Of(std::move(node), OpDefinitions());
    sum.inputs = {{dtype}, {dtype}};
    sum.outputs = {{dtype}};
    function = std::make_unique<executor::Function>(std::move(sum));
  }
  return *function;
}

// Its one output has been allocated already.
class InvocationInto : public executor::Invocation {
 public:
  InvocationInto(runtime::Device& device, TF_Tensor* output)
      : Invocation(device, /*allow_tf32=*/false), output_(output) {}

  void* AllocateOutput(int, ir::DType, const ir::Dims&) override { return TF_TensorData(output_); }

  void ForwardArgument(int argument, int, ir::DType, const ir::Dims&) override {
    CopyBytes(TF_TensorData(output_), arguments[argument].data, TF_TensorByteSize(output_));
  }

 private:
  TF_Tensor* output_;
};

void AddTensors(TF_OpKernelContext* context, TF_Tensor* a, TF_Tensor* b, TF_Tensor* sum) {
  Report(context, [&] {
    InvocationInto invocation(DeviceOf(context, Status()), sum);
    invocation.arguments = {ArgumentOf(a), ArgumentOf(b)};
    const executor::Argument &x = invocation.arguments[0], &y = invocation.arguments[1];
    Require(x.dtype == y.dtype && x.shape == y.shape, "AddN can't add elements of ", x.dtype,
            x.shape, " and ", y.dtype, y.shape);
    Require((AvailableTypes() - ir::DType::kBool).Contains(x.dtype),
            "AddN can't add elements of type ", x.dtype, " on this device");
    Addition(x.dtype).Run(invocation);
  });
}

void ClearTensor(TF_OpKernelContext* context, TF_Tensor*, TF_Tensor* zeros) {
  Report(context, [&] {
    // Strings and handles are objects on the host, and start out empty.
    const TF_DataType dtype = TF_TensorType(zeros);
    if (dtype == TF_STRING || dtype == TF_RESOURCE) return;
    runtime::Device& device = DeviceOf(context, Status());
    const char zero = 0;
    device.queue().Fill(device.memory().Resolve(TF_TensorData(zeros)), &zero, 1,
                        TF_TensorByteSize(zeros));
  });
}

template <auto kUnpack, auto kCallback>
void Register(const char* op) {
  const auto compute = [](void*, TF_OpKernelContext* context) {
    Report(context, [&] {
      const Status status;
      kUnpack(context, kCallback, status.get());
      status.ThrowIfError();
    });
  };
  const Status status;
  TF_KernelBuilder* builder = TF_NewKernelBuilder(op, kDeviceType, nullptr, compute, nullptr);
  TF_KernelBuilder_TypeConstraint(builder, "T", TF_VARIANT, status.get());
  TF_RegisterKernelBuilder("OpenclVariantKernel", builder, status.get());
  status.ThrowIfError();
}

}  // namespace

void RegisterVariantKernels() {
  Register<TF_AddNVariant, AddTensors>("AddN");
  Register<TF_ZerosLikeVariant, ClearTensor>("ZerosLike");
}

}  // namespace tf_opencl::plugin
