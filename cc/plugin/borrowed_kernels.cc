// TensorFlow's inline functions must be compiled as they were in its own libraries.
#ifndef NDEBUG
#define NDEBUG
#endif
#define EIGEN_MAX_ALIGN_BYTES 64

#include "cc/plugin/borrowed_kernels.h"

#include <algorithm>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cc/plugin/failure_trap.h"
#include "cc/plugin/status.h"
#include "cc/plugin/stream_executor.h"
#include "tensorflow/core/framework/device.h"
#include "tensorflow/core/framework/device_factory.h"
#include "tensorflow/core/framework/op_kernel.h"
#include "tensorflow/core/framework/resource_mgr.h"
#include "tensorflow/core/framework/resource_var.h"
#include "tensorflow/core/public/session_options.h"

namespace tf_opencl::plugin {
namespace {

namespace tf = tensorflow;

void ThrowIfError(const absl::Status& status) {
  if (!status.ok()) Fail(static_cast<Code>(status.code()), status.message());
}

tf::Device& HostDevice() {
  static tf::Device* const device =
      tf::DeviceFactory::NewDevice("CPU", tf::SessionOptions(), "/job:opencl/replica:0/task:0")
          .release();
  return *device;
}

class BorrowedKernel : public tf::OpKernel {
 public:
  explicit BorrowedKernel(tf::OpKernelConstruction* construction) : OpKernel(construction) {
    absl::Status status;
    cpu_kernel_ = tf::CreateOpKernel(tf::DEVICE_CPU, construction->device(), tf::cpu_allocator(),
                                     def(), construction->graph_def_version(), &status);
    construction->SetStatus(status);
  }

  void Compute(tf::OpKernelContext* context) final {
    const Status status;
    Guard(status.get(), [&] { FailureTrap::Around([&] { Run(*context); }); });
    if (status.ok()) return;
    context->SetStatus(
        {static_cast<absl::StatusCode>(TF_GetCode(status.get())), TF_Message(status.get())});
  }

  bool IsExpensive() override { return false; }

 protected:
  virtual void Run(tf::OpKernelContext& context) { cpu_kernel_->Compute(&context); }

  std::unique_ptr<tf::OpKernel> cpu_kernel_;
};

// A locked variable of the device, and a copy of it on the host.
class Mirror {
 public:
  Mirror(tf::OpKernelContext& context, tf::core::RefCountPtr<tf::Var> variable)
      : variable_(std::move(variable)),
        lock_(*variable_->mu()),
        copy_(new tf::Var(value().dtype())) {
    const tf::ResourceHandle handle =
        tf::ResourceHandle::MakeRefCountingHandle(copy_, HostDevice().name());
    handle_.scalar<tf::ResourceHandle>()() = handle;
    if (!variable_->is_initialized) return;
    Require(tf::DataTypeCanUseMemcpy(value().dtype()), context.op_kernel().type_string(),
            " can't use a variable of ", tf::DataTypeString(value().dtype()),
            " on an OpenCL device. Create the variable under tf.device('/CPU:0').");
    *copy_->tensor() = tf::Tensor(value().dtype(), value().shape());
    if (!copy_->tensor()->IsInitialized()) throw std::bad_alloc();
    CopyBytes(copy_->tensor()->data(), value().data(), value().TotalBytes());
    copy_->is_initialized = true;
  }

  tf::Tensor* handle() { return &handle_; }

  // Readers may still hold the old value, so the new one gets memory of its own.
  void Upload(tf::OpKernelContext& context) {
    if (!copy_->is_initialized) return;
    const tf::Tensor& result = *copy_->tensor();
    ThrowIfError(context.allocate_temp(result.dtype(), result.shape(), &uploaded_));
    CopyBytes(uploaded_.data(), result.data(), result.TotalBytes());
  }

  void Commit() {
    if (copy_->is_initialized) value() = uploaded_;
  }

 private:
  tf::Tensor& value() { return *variable_->tensor(); }

  tf::core::RefCountPtr<tf::Var> variable_;
  tf::mutex_lock lock_;
  tf::Var* copy_;  // The handle owns it.
  tf::Tensor handle_{tf::DT_RESOURCE, {}};
  tf::Tensor uploaded_;
};

// All its arguments are in host memory.
class HostFallback : public BorrowedKernel {
 public:
  using BorrowedKernel::BorrowedKernel;
  bool IsExpensive() override { return true; }

 private:
  void Run(tf::OpKernelContext& context) override {
    std::vector<tf::Tensor> tensors;
    // In the order of their addresses, which is the order in which all kernels take their locks.
    std::map<tf::Var*, std::vector<int>> positions;
    std::vector<tf::core::RefCountPtr<tf::Var>> variables(context.num_inputs());
    for (int i = 0; i < context.num_inputs(); ++i) {
      const tf::Tensor& input = tensors.emplace_back(context.input(i));
      if (input.dtype() != tf::DT_RESOURCE) continue;
      Require(input.NumElements() > 0, type_string(), " was given an empty resource handle");
      ThrowIfError(
          tf::LookupResource(&context, input.flat<tf::ResourceHandle>()(0), &variables[i]));
      positions[variables[i].get()].push_back(i);
    }
    std::list<Mirror> mirrors;
    for (const auto& [variable, inputs] : positions) {
      Mirror& mirror = mirrors.emplace_back(context, std::move(variables[inputs[0]]));
      for (int i : inputs) tensors[i] = *mirror.handle();
    }
    RunOnHost(tensors, context);
    for (Mirror& mirror : mirrors) mirror.Upload(context);
    for (Mirror& mirror : mirrors) mirror.Commit();
  }

  void RunOnHost(std::vector<tf::Tensor>& tensors, tf::OpKernelContext& context) {
    std::vector<tf::TensorValue> inputs;
    for (tf::Tensor& tensor : tensors) inputs.emplace_back(&tensor);
    const std::vector<tf::AllocatorAttributes> on_host(std::max(num_inputs(), num_outputs()));
    tf::OpKernelContext::Params params;
    params.device = &HostDevice();
    params.resource_manager = HostDevice().resource_manager();
    params.op_kernel = cpu_kernel_.get();
    params.inputs = inputs;
    params.input_alloc_attrs = on_host;
    params.output_attr_array = on_host.data();
    tf::OpKernelContext host(&params);
    cpu_kernel_->Compute(&host);
    ThrowIfError(host.status());
    for (int i = 0; i < num_outputs(); ++i) context.set_output(i, *host.mutable_output(i));
  }
};

template <typename Kernel, typename Predicate>
void Register(const tf::OpDef& op, tf::KernelDefBuilder& builder, Predicate is_on_host) {
  builder.Device(kDeviceType);
  for (const auto* arguments : {&op.input_arg(), &op.output_arg()}) {
    for (const tf::OpDef::ArgDef& argument : *arguments) {
      if (is_on_host(argument)) builder.HostMemory(argument.name().c_str());
    }
  }
  tf::kernel_factory::OpKernelRegistrar(
      builder.Build(), op.name(), +[](tf::OpKernelConstruction* construction) -> tf::OpKernel* {
        return new Kernel(construction);
      });
}

// The ops that have a CPU kernel and a name that starts in one of these ways.
std::vector<const tf::OpDef*> OpsNamed(std::initializer_list<const char*> prefixes) {
  const tf::KernelList kernels = tf::GetFilteredRegisteredKernels([&](const tf::KernelDef& kernel) {
    return kernel.device_type() == tf::DEVICE_CPU &&
           std::any_of(prefixes.begin(), prefixes.end(),
                       [&](const char* prefix) { return StartsWith(kernel.op(), prefix); });
  });
  std::vector<const tf::OpDef*> ops;
  for (const tf::KernelDef& kernel : kernels.kernel()) {
    const tf::OpDef* op = nullptr;
    ThrowIfError(tf::OpRegistry::Global()->LookUpOpDef(kernel.op(), &op));
    if (std::find(ops.begin(), ops.end(), op) == ops.end()) ops.push_back(op);
  }
  return ops;
}

bool HasKernelForAnyType(const tf::OpDef& op) {
  const tf::KernelList kernels = tf::GetRegisteredKernelsForOp(op.name());
  return std::any_of(
      kernels.kernel().begin(), kernels.kernel().end(), [](const tf::KernelDef& kernel) {
        return kernel.device_type() == tf::DEVICE_DEFAULT && kernel.constraint().empty();
      });
}

}  // namespace

void RegisterContainerKernels() {
  for (const tf::OpDef* op : OpsNamed({"TensorList", "Optional"})) {
    if (HasKernelForAnyType(*op)) continue;
    tf::KernelDefBuilder builder(op->name().c_str());
    if (StartsWith(op->name(), "TensorList")) {
      std::vector<tf::DataType> types = {
          tf::DT_HALF,   tf::DT_BFLOAT16, tf::DT_FLOAT, tf::DT_DOUBLE,    tf::DT_INT8,
          tf::DT_INT16,  tf::DT_INT32,    tf::DT_INT64, tf::DT_UINT8,     tf::DT_UINT16,
          tf::DT_UINT32, tf::DT_UINT64,   tf::DT_BOOL,  tf::DT_COMPLEX64, tf::DT_COMPLEX128};
      // The gradient of a nested loop pops lists from a list.
      if (op->name() == "TensorListPopBack") types.push_back(tf::DT_VARIANT);
      builder.TypeConstraint("element_dtype", types);
    }
    // Shapes, indices and counts.
    Register<BorrowedKernel>(*op, builder, [](const tf::OpDef::ArgDef& argument) {
      return argument.type() != tf::DT_VARIANT && argument.type_attr() != "element_dtype" &&
             argument.type_list_attr().empty();
    });
  }
}

void RegisterHostFallbacks() {
  for (const tf::OpDef* op :
       OpsNamed({"ResourceApply", "ResourceSparseApply", "ResourceScatter", "ResourceGather",
                 "ResourceCountUpTo", "ResourceStridedSliceAssign", "StatefulRandom",
                 "StatefulStandard", "StatefulTruncated", "StatefulUniform", "Rng"})) {
    tf::KernelDefBuilder builder(op->name().c_str());
    builder.Priority(-1);
    Register<HostFallback>(*op, builder, [](const tf::OpDef::ArgDef&) { return true; });
  }
}

}  // namespace tf_opencl::plugin
