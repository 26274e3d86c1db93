// clang-format off
#include "cc/plugin/abi/tensorflow.h"
// clang-format on

#include "cc/plugin/abi/tensor_array.h"

#include "cc/plugin/device_memory.h"
#include "cc/plugin/tensor_arithmetic.h"
#include "tensorflow/core/kernels/tensor_array.h"

namespace tf_opencl::plugin::abi {
namespace {

// TensorFlow's class takes its device and type only to choose the two functions below.
struct Opencl {};
using AnyType = uint8_t;

}  // namespace
}  // namespace tf_opencl::plugin::abi

namespace tensorflow::tensor_array {

namespace plugin = tf_opencl::plugin;

template <>
absl::Status AddToTensor<plugin::abi::Opencl, plugin::abi::AnyType>(OpKernelContext* context,
                                                                    Tensor* sum, const Tensor* a,
                                                                    const Tensor* b) {
  using Wrapped = plugin::abi::Tensor;
  *sum = plugin::AddTensors(plugin::abi::Wrap(context), Wrapped(*a), Wrapped(*b)).get();
  return absl::OkStatus();
}

template <>
absl::Status TensorSetZero<plugin::abi::Opencl, plugin::abi::AnyType>(OpKernelContext*, Tensor* x) {
  plugin::ClearBytes(x->data(), x->TotalBytes());
  return absl::OkStatus();
}

}  // namespace tensorflow::tensor_array

namespace tf_opencl::plugin::abi {

TensorArray::TensorArray(const Context& context, ir::DType dtype) : context_(context) {
  const tf::Tensor& handle = Unwrap(context).input(0);
  Require(handle.NumElements() > 0, "the handle of the TensorArray is empty");
  tf::TensorArray* array = nullptr;
  ThrowIfError(tf::LookupResource(&Unwrap(context), handle.flat<tf::ResourceHandle>()(0), &array));
  array_.reset(array, [](tf::TensorArray* held) { held->Unref(); });
  const auto held = static_cast<ir::DType>(array->ElemType());
  Require(held == dtype, "the TensorArray holds ", held, ", not ", dtype);
}

int TensorArray::size() const {
  int32_t size = 0;
  ThrowIfError(array_->Size(&size));
  return size;
}

bool TensorArray::can_grow() const { return array_->HasDynamicSize(); }

int TensorArray::size_to_concat() const {
  int32_t size = 0;
  ThrowIfError(array_->PackOrConcatSize(&size));
  return size;
}

void TensorArray::MarkSize(int size) { ThrowIfError(array_->SetMarkedSize(size)); }

void TensorArray::RefineElementShape(const std::optional<ir::Dims>& sizes) {
  if (!sizes) return;
  tf::PartialTensorShape shape;
  ThrowIfError(tf::PartialTensorShape::BuildPartialTensorShape(*sizes, &shape));
  ThrowIfError(array_->SetElemShape(shape));
}

std::optional<ir::Dims> TensorArray::element_shape() const {
  const tf::PartialTensorShape shape = array_->ElemShape();
  if (shape.unknown_rank()) return std::nullopt;
  const auto sizes = shape.dim_sizes();
  return ir::Dims(sizes.begin(), sizes.end());
}

Tensor TensorArray::Read(int index) {
  tf::Tensor value;
  ThrowIfError(array_->Read<Opencl, AnyType>(&Unwrap(context_), index, &value));
  return Tensor(std::move(value));
}

void TensorArray::Write(int index, const Tensor& value) {
  ThrowIfError(array_->WriteOrAggregate<Opencl, AnyType>(&Unwrap(context_), index, &value.get()));
}

}  // namespace tf_opencl::plugin::abi
