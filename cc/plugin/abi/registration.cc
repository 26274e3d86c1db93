// clang-format off
#include "cc/plugin/abi/tensorflow.h"
// clang-format on

#include "cc/plugin/abi/registration.h"

#include <algorithm>
#include <list>
#include <map>
#include <set>

#include "cc/plugin/device_memory.h"
#include "cc/plugin/failure_trap.h"
#include "cc/plugin/status.h"
#include "tensorflow/core/framework/node_properties.h"
#include "tensorflow/core/framework/resource_mgr.h"
#include "tensorflow/core/framework/resource_var.h"

namespace tf_opencl::plugin::abi {
namespace {

class CallbackKernel : public tf::OpKernel {
 public:
  CallbackKernel(tf::OpKernelConstruction* construction, const KernelCallbacks& callbacks)
      : OpKernel(construction),
        callbacks_(callbacks),
        state_(callbacks.create(reinterpret_cast<TF_OpKernelConstruction*>(construction))) {}
  ~CallbackKernel() override { callbacks_.destroy(state_); }

  void Compute(tf::OpKernelContext* context) override {
    callbacks_.compute(state_, Wrap(context).get());
  }

 private:
  const KernelCallbacks callbacks_;
  void* const state_;
};

struct CallbackFactory : tf::kernel_factory::OpKernelFactory {
  explicit CallbackFactory(const KernelCallbacks& callbacks) : callbacks(callbacks) {}
  tf::OpKernel* Create(tf::OpKernelConstruction* construction) override {
    return new CallbackKernel(construction, callbacks);
  }

  const KernelCallbacks callbacks;
};

class BorrowedKernel : public tf::OpKernel {
 public:
  explicit BorrowedKernel(tf::OpKernelConstruction* construction) : OpKernel(construction) {
    tf::NodeDef node = def();
    // This is MapDataset under a name that has a kernel only for devices.
    if (node.op() == "ExperimentalMapDataset") {
      node.set_op("MapDataset");
      (*node.mutable_attr())["metadata"].set_s("");
    }
    std::shared_ptr<const tf::NodeProperties> properties;
    absl::Status status =
        tf::NodeProperties::CreateFromNodeDef(node, tf::OpRegistry::Global(), &properties);
    tf::OpKernel* kernel = nullptr;
    if (status.ok()) {
      status =
          tf::CreateOpKernel(tf::DEVICE_CPU, construction->device(), tf::cpu_allocator(),
                             construction->function_library(), construction->resource_manager(),
                             properties, construction->graph_def_version(), &kernel);
    }
    cpu_kernel_.reset(kernel);
    construction->SetStatus(status);
  }

  void Compute(tf::OpKernelContext* context) final {
    const Status status;
    Guard(status.get(), [&] { FailureTrap::Around([&] { Run(*context); }); });
    if (status.ok()) return;
    context->SetStatus(
        {static_cast<absl::StatusCode>(TF_GetCode(status.get())), TF_Message(status.get())});
  }

  // A kernel that waits, as an iterator's does, must not hold one of the executor's threads.
  tf::AsyncOpKernel* AsAsync() override { return cpu_kernel_->AsAsync(); }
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
        tf::ResourceHandle::MakeRefCountingHandle(copy_, HostContext::Device().name());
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
    HostContext host(*cpu_kernel_, std::move(tensors));
    cpu_kernel_->Compute(host.get());
    ThrowIfError(host.get()->status());
    for (int i = 0; i < num_outputs(); ++i) context.set_output(i, *host.get()->mutable_output(i));
    for (Mirror& mirror : mirrors) mirror.Upload(context);
    for (Mirror& mirror : mirrors) mirror.Commit();
  }
};

template <typename Kernel>
void Register(const Loan& loan) {
  tf::KernelDefBuilder builder(loan.op.c_str());
  builder.Device(kDeviceType).Priority(loan.priority);
  for (const std::string& argument : loan.host_arguments) builder.HostMemory(argument.c_str());
  std::vector<tf::DataType> types;
  for (ir::DType dtype : loan.types) types.push_back(static_cast<tf::DataType>(dtype));
  if (!loan.type_attribute.empty()) builder.TypeConstraint(loan.type_attribute.c_str(), types);
  tf::kernel_factory::OpKernelRegistrar(
      builder.Build(), loan.op, +[](tf::OpKernelConstruction* construction) -> tf::OpKernel* {
        return new Kernel(construction);
      });
}

}  // namespace

void RegisterCallbacks(const std::string& op, const std::map<std::string, ir::DType>& types,
                       const std::vector<std::string>& host_arguments,
                       const KernelCallbacks& callbacks) {
  tf::KernelDefBuilder builder(op.c_str());
  builder.Device(kDeviceType);
  for (const auto& [attribute, dtype] : types)
    builder.TypeConstraint(attribute.c_str(), static_cast<tf::DataType>(dtype));
  for (const std::string& argument : host_arguments) builder.HostMemory(argument.c_str());
  tf::kernel_factory::OpKernelRegistrar(builder.Build(), "OpenclKernel",
                                        std::make_unique<CallbackFactory>(callbacks));
}

void RegisterBorrowed(const Loan& loan) { Register<BorrowedKernel>(loan); }

void RegisterHostFallback(const Loan& loan) { Register<HostFallback>(loan); }

std::vector<std::string> OpsWithCpuKernel() {
  std::set<std::string> ops;
  tf::GetFilteredRegisteredKernels([&](const tf::KernelDef& kernel) {
    if (kernel.device_type() == tf::DEVICE_CPU) ops.insert(kernel.op());
    return false;
  });
  return {ops.begin(), ops.end()};
}

bool HasDefaultKernelForAnyType(const std::string& op) {
  const tf::KernelList kernels = tf::GetRegisteredKernelsForOp(op);
  return std::any_of(
      kernels.kernel().begin(), kernels.kernel().end(), [](const tf::KernelDef& kernel) {
        return kernel.device_type() == tf::DEVICE_DEFAULT && kernel.constraint().empty();
      });
}

}  // namespace tf_opencl::plugin::abi
