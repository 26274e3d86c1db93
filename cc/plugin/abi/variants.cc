// clang-format off
#include "cc/plugin/abi/tensorflow.h"
// clang-format on

#include "cc/plugin/abi/variants.h"

#include "tensorflow/core/framework/variant_op_registry.h"
#include "tensorflow/core/kernels/data/optional_ops_util.h"
#include "tensorflow/core/kernels/sparse/sparse_matrix.h"
#include "tensorflow/core/kernels/tensor_list.h"
#include "tensorflow/core/kernels/tensor_list_util.h"

namespace tf_opencl::plugin::abi {
namespace {

using tf::data::OptionalVariant;

const tf::Variant& ContentOf(const Tensor& tensor) {
  Require(tensor.shape().empty(), "a variant must be a scalar here, but has shape ",
          tensor.shape());
  return tensor.get().scalar<tf::Variant>()();
}

Tensor Holding(tf::Variant content) {
  tf::Tensor tensor(tf::cpu_allocator(), tf::DT_VARIANT, {});
  tensor.scalar<tf::Variant>()() = std::move(content);
  return Tensor(std::move(tensor));
}

// No exception may pass through TensorFlow's frames.
template <typename F>
absl::Status Store(tf::Tensor* result, F make) {
  try {
    *result = make().get();
    return absl::OkStatus();
  } catch (const Error& error) {
    return {static_cast<absl::StatusCode>(error.code()), error.what()};
  }
}

tf::Variant Moved(const Context& context, const tf::Variant& content, Memory to) {
  const auto copy = [&](const tf::Tensor& from, tf::Tensor* result) {
    return Store(result, [&] {
      const Tensor x(from);
      if (from.dtype() == tf::DT_VARIANT) return Holding(Moved(context, ContentOf(x), to));
      return tf::DataTypeCanUseMemcpy(from.dtype()) ? context.CopyOf(x, to) : x;
    });
  };
  tf::Variant moved;
  ThrowIfError(tf::VariantDeviceCopy(to == Memory::kHost ? tf::DEVICE_TO_HOST : tf::HOST_TO_DEVICE,
                                     content, &moved, copy));
  return moved;
}

template <typename Function, typename... Variants>
Tensor OnHost(const Context& context, const Function* function, const tf::Variant& first,
              const Variants&... others) {
  Ensure(function, context.num_inputs() > 1 ? "AddN" : "ZerosLike",
         " is not defined for variants of the type ", first.TypeName());
  HostContext host(const_cast<tf::OpKernel&>(Unwrap(context).op_kernel()));
  tf::Variant result;
  ThrowIfError((*function)(host.get(), Moved(context, first, Memory::kHost),
                           Moved(context, others, Memory::kHost)..., &result));
  return Holding(Moved(context, result, Memory::kDevice));
}

}  // namespace

SparseMatrix UnpackMatrix(const Tensor& variant) {
  const auto* matrix = ContentOf(variant).get<tf::CSRSparseMatrix>();
  Require(matrix && matrix->valid(), "expected a CSRSparseMatrix, but got a variant of the type ",
          ContentOf(variant).TypeName());
  return {Tensor(matrix->dense_shape()), Tensor(matrix->batch_pointers()),
          Tensor(matrix->row_pointers()), Tensor(matrix->col_indices()), Tensor(matrix->values())};
}

Tensor PackMatrix(const SparseMatrix& parts) {
  tf::CSRSparseMatrix matrix;
  ThrowIfError(tf::CSRSparseMatrix::CreateCSRSparseMatrix(parts.at(4).get().dtype(), parts[0].get(),
                                                          parts[1].get(), parts[2].get(),
                                                          parts[3].get(), parts[4].get(), &matrix));
  return Holding(std::move(matrix));
}

Tensor ZerosLikeVariant(const Context& context, const Tensor& x,
                        const std::function<Tensor(const Tensor&)>& zeros_like) {
  const auto on_element = [&](tf::OpKernelContext*, const tf::Tensor& element, tf::Tensor* zeros) {
    return Store(zeros, [&] {
      const Tensor item(element);
      if (element.dtype() == tf::DT_INVALID) return item;
      if (element.dtype() == tf::DT_VARIANT) return ZerosLikeVariant(context, item, zeros_like);
      // Strings and handles are objects on the host, and start out empty.
      return tf::DataTypeCanUseMemcpy(element.dtype())
                 ? zeros_like(item)
                 : context.Allocate(item.dtype(), item.shape(), Memory::kHost);
    });
  };
  const tf::Variant& content = ContentOf(x);
  if (const auto* list = content.get<tf::TensorList>()) {
    tf::TensorList zeros;
    ThrowIfError(tf::TensorListZerosLike(&Unwrap(context), *list, &zeros, on_element));
    return Holding(std::move(zeros));
  }
  if (const auto* optional = content.get<OptionalVariant>()) {
    OptionalVariant zeros;
    ThrowIfError(tf::data::OptionalZerosLike(&Unwrap(context), *optional, &zeros, on_element));
    return Holding(std::move(zeros));
  }
  if (content.get<tf::CSRSparseMatrix>()) return zeros_like(x);
  return OnHost(context,
                tf::UnaryVariantOpRegistry::Global()->GetUnaryOpFn(
                    tf::ZEROS_LIKE_VARIANT_UNARY_OP, tf::DEVICE_CPU, content.TypeId()),
                content);
}

Tensor AddVariants(const Context& context, const Tensor& a, const Tensor& b,
                   const std::function<Tensor(const Tensor&, const Tensor&)>& add) {
  const auto on_elements = [&](tf::OpKernelContext*, const tf::Tensor& x, const tf::Tensor& y,
                               tf::Tensor* sum) {
    return Store(sum, [&] {
      if (x.dtype() == tf::DT_INVALID) return Tensor(y);
      if (y.dtype() == tf::DT_INVALID) return Tensor(x);
      return x.dtype() == tf::DT_VARIANT && y.dtype() == tf::DT_VARIANT
                 ? AddVariants(context, Tensor(x), Tensor(y), add)
                 : add(Tensor(x), Tensor(y));
    });
  };
  const tf::Variant &x = ContentOf(a), &y = ContentOf(b);
  Ensure(x.TypeId() == y.TypeId(), "can't add variants of the types ", x.TypeName(), " and ",
         y.TypeName());
  if (const auto* list = x.get<tf::TensorList>()) {
    tf::TensorList sum;
    ThrowIfError(tf::TensorListBinaryAdd(&Unwrap(context), *list, *y.get<tf::TensorList>(), &sum,
                                         on_elements));
    return Holding(std::move(sum));
  }
  if (const auto* optional = x.get<OptionalVariant>()) {
    OptionalVariant sum;
    ThrowIfError(tf::data::OptionalBinaryAdd(&Unwrap(context), *optional, *y.get<OptionalVariant>(),
                                             &sum, on_elements));
    return Holding(std::move(sum));
  }
  if (x.get<tf::CSRSparseMatrix>()) return add(a, b);
  return OnHost(context,
                tf::UnaryVariantOpRegistry::Global()->GetBinaryOpFn(tf::ADD_VARIANT_BINARY_OP,
                                                                    tf::DEVICE_CPU, x.TypeId()),
                x, y);
}

}  // namespace tf_opencl::plugin::abi
