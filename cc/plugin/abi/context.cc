// clang-format off
#include "cc/plugin/abi/tensorflow.h"
// clang-format on

#include "cc/plugin/abi/context.h"

#include <algorithm>

#include "cc/plugin/device_memory.h"
#include "tensorflow/core/framework/device.h"
#include "tensorflow/core/framework/device_factory.h"
#include "tensorflow/core/framework/ref_var.h"
#include "tensorflow/core/framework/resource_mgr.h"
#include "tensorflow/core/framework/resource_var.h"
#include "tensorflow/core/public/session_options.h"

namespace tf_opencl::plugin::abi {
namespace {

tf::Device& HostDevice() {
  static tf::Device* const device =
      tf::DeviceFactory::NewDevice("CPU", tf::SessionOptions(), "/job:opencl/replica:0/task:0")
          .release();
  return *device;
}

ir::Dims SizesOf(const tf::Tensor& tensor) {
  ir::Dims sizes(tensor.dims());
  for (size_t axis = 0; axis < sizes.size(); ++axis) sizes[axis] = tensor.dim_size(axis);
  return sizes;
}

const tf::ResourceHandle& HandleAt(tf::OpKernelContext& context, int input) {
  const tf::Tensor& handles = context.input(input);
  Require(handles.NumElements() > 0, "input ", input, " is an empty resource handle");
  return handles.flat<tf::ResourceHandle>()(0);
}

LockedVariables::Variable Describe(const tf::Tensor& tensor, LockedVariables::State state,
                                   bool may_be_shared) {
  return {state,         static_cast<ir::DType>(tensor.dtype()),    SizesOf(tensor),
          tensor.data(), static_cast<int64_t>(tensor.TotalBytes()), may_be_shared};
}

}  // namespace

tf::TensorShape ShapeOf(const ir::Dims& sizes) {
  tf::TensorShape shape;
  ThrowIfError(tf::TensorShape::BuildTensorShape(sizes, &shape));
  return shape;
}

tf::DeviceBase& HostContext::Device() { return HostDevice(); }

HostContext::HostContext(tf::OpKernel& kernel, std::vector<tf::Tensor> inputs)
    : tensors_(std::move(inputs)),
      attributes_(std::max(kernel.num_inputs(), kernel.num_outputs())) {
  for (tf::Tensor& tensor : tensors_) inputs_.emplace_back(&tensor);
  params_.device = &HostDevice();
  params_.resource_manager = HostDevice().resource_manager();
  params_.op_kernel = &kernel;
  params_.inputs = inputs_;
  params_.input_alloc_attrs = attributes_;
  params_.output_attr_array = attributes_.data();
  context_.emplace(&params_);
}

Tensor::Tensor(tf::Tensor tensor) : tensor_(std::make_shared<tf::Tensor>(std::move(tensor))) {}
ir::DType Tensor::dtype() const { return static_cast<ir::DType>(tensor_->dtype()); }
ir::Dims Tensor::shape() const { return SizesOf(*tensor_); }
int64_t Tensor::bytes() const { return tensor_->TotalBytes(); }
void* Tensor::data() const { return tensor_->data(); }

int Context::num_inputs() const { return Unwrap(*this).num_inputs(); }
int Context::num_outputs() const { return Unwrap(*this).num_outputs(); }
Tensor Context::Input(int index) const { return Tensor(Unwrap(*this).input(index)); }

bool Context::MayOverwrite(int index) const {
  tf::OpKernelContext& context = Unwrap(*this);
  const tf::Tensor& input = context.input(index);
  return context.forward_input(index, tf::OpKernelContext::Params::kNoReservation, input.dtype(),
                               input.shape(), tf::DEVICE_MEMORY, {}) != nullptr;
}

bool Context::IsWanted(int output) const { return Unwrap(*this).output_required(output); }

bool Context::IsCancelled() const {
  auto* manager = Unwrap(*this).cancellation_manager();
  return manager && manager->IsCancelled();
}

ir::DType Context::OutputType(int index) const {
  return static_cast<ir::DType>(Unwrap(*this).expected_output_dtype(index));
}

Tensor Context::Allocate(ir::DType dtype, const ir::Dims& shape, Memory memory) const {
  tf::AllocatorAttributes attributes;
  attributes.set_on_host(memory == Memory::kHost);
  tf::Tensor tensor;
  ThrowIfError(Unwrap(*this).allocate_temp(static_cast<tf::DataType>(dtype), ShapeOf(shape),
                                           &tensor, attributes));
  return Tensor(std::move(tensor));
}

Tensor Context::CopyOf(const Tensor& tensor, Memory memory) const {
  const Tensor copy = Allocate(tensor.dtype(), tensor.shape(), memory);
  CopyBytes(copy.data(), tensor.data(), tensor.bytes());
  return copy;
}

void Context::SetOutput(int index, const Tensor& tensor) const {
  Unwrap(*this).set_output(index, tensor.get());
}

void Context::ReturnFirstInput() const {
  tf::OpKernelContext& context = Unwrap(*this);
  if (context.input_is_ref(0)) {
    context.forward_ref_input_to_ref_output(0, 0);
  } else {
    context.set_output(0, context.input(0));
  }
}

void Context::AssignReference(bool use_locking, bool validate_shape) const {
  std::optional<Error> failure;
  const auto copy = [&](tf::OpKernelContext*, tf::Tensor* to, const tf::Tensor& from) {
    try {
      if (to->data() != from.data()) CopyBytes(to->data(), from.data(), from.TotalBytes());
    } catch (const Error& error) {
      failure = error;
    }
  };
  tf::AssignRefVariable(&Unwrap(*this), 0, 0, 1, use_locking, validate_shape,
                        /*relax_constraints=*/true, copy);
  if (failure) throw *failure;
}

struct LockedVariables::Locks {
  tf::OpKernelContext& context;
  std::vector<int> inputs;
  std::vector<tf::core::RefCountPtr<tf::Var>> resources;
  std::vector<tf::mutex_lock> held;
};

LockedVariables::LockedVariables(const Context& wrapped, const std::vector<int>& inputs)
    : locks_(new Locks{Unwrap(wrapped), inputs, {}, {}}) {
  tf::OpKernelContext& context = locks_->context;
  std::vector<decltype(context.input_ref_mutex(0))> mutexes;
  for (int input : inputs) {
    tf::core::RefCountPtr<tf::Var>& resource = locks_->resources.emplace_back();
    if (context.input_is_ref(input)) {
      mutexes.push_back(context.input_ref_mutex(input));
    } else if (context.input_dtype(input) == tf::DT_RESOURCE) {
      const absl::Status found = tf::LookupResource(&context, HandleAt(context, input), &resource);
      if (!absl::IsNotFound(found)) ThrowIfError(found);
      if (resource) mutexes.push_back(resource->mu());
    }
  }
  // All kernels take their locks in the order of their addresses.
  std::sort(mutexes.begin(), mutexes.end());
  mutexes.erase(std::unique(mutexes.begin(), mutexes.end()), mutexes.end());
  locks_->held.reserve(mutexes.size());
  for (auto* mutex : mutexes) locks_->held.emplace_back(*mutex);

  variables_.reserve(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (tf::Var* resource = locks_->resources[i].get()) {
      tf::Tensor& value = *resource->tensor();
      Require(tf::DataTypeCanUseMemcpy(value.dtype()), "the variable ", Name(i), " holds ",
              tf::DataTypeString(value.dtype()));
      const bool is_ready = resource->is_initialized || value.NumElements() > 0;
      variables_.push_back(Describe(value, is_ready ? State::kReady : State::kUnassigned, false));
      variables_.back().identity = resource;
    } else if (context.input_is_ref(inputs[i])) {
      const tf::Tensor value = context.mutable_input(inputs[i], /*lock_held=*/true);
      if (!value.IsInitialized())
        Fail(Code::kFailedPrecondition, "Attempting to use the uninitialized variable ", Name(i));
      variables_.push_back(Describe(value, State::kReady, true));
    } else if (context.input_dtype(inputs[i]) == tf::DT_RESOURCE) {
      variables_.push_back({State::kMissing, ir::DType::kResource, {0}, nullptr, 0, false});
    } else {
      variables_.push_back(Describe(context.input(inputs[i]), State::kReady, true));
    }
  }
}

LockedVariables::~LockedVariables() = default;

Tensor LockedVariables::Value(size_t position) const {
  return Tensor(*locks_->resources[position]->tensor());
}

const void* LockedVariables::Unshare(size_t position) {
  tf::Var* resource = locks_->resources[position].get();
  if (!resource) return variables_[position].data;
  if (!resource->tensor()->RefCountIsOne()) {
    *resource->tensor() = Wrap(&locks_->context).CopyOf(Value(position), Memory::kDevice).get();
  }
  return resource->tensor()->data();
}

std::string LockedVariables::Name(size_t position) const {
  tf::OpKernelContext& context = locks_->context;
  const int input = locks_->inputs[position];
  if (context.input_dtype(input) != tf::DT_RESOURCE)
    return context.op_kernel().requested_input(input);
  const tf::ResourceHandle& handle = HandleAt(context, input);
  return handle.container().empty() ? handle.name() : handle.container() + "/" + handle.name();
}

}  // namespace tf_opencl::plugin::abi
