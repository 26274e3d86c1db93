// The resource behind a TensorArray of TensorFlow 1. Its elements are on the device in every type.

#ifndef TF_OPENCL_CC_PLUGIN_ABI_TENSOR_ARRAY_H_
#define TF_OPENCL_CC_PLUGIN_ABI_TENSOR_ARRAY_H_

#include <memory>
#include <optional>

#include "cc/plugin/abi/context.h"

namespace tensorflow {
class TensorArray;
}

namespace tf_opencl::plugin::abi {

class TensorArray {
 public:
  // The array whose handle is the first input. Throws unless its elements are of `dtype`.
  TensorArray(const Context& context, ir::DType dtype);

  int size() const;
  bool can_grow() const;
  // How many elements Concat joins. A gradient has as many as its array got from a Split.
  int size_to_concat() const;
  void MarkSize(int size);

  // In a shape, -1 is an unknown size, and nothing an unknown rank.
  void RefineElementShape(const std::optional<ir::Dims>& shape);
  std::optional<ir::Dims> element_shape() const;

  // An element that was never written reads as zeros, and a gradient sums what is written.
  Tensor Read(int index);
  void Write(int index, const Tensor& value);

 private:
  Context context_;
  std::shared_ptr<tensorflow::TensorArray> array_;
};

}  // namespace tf_opencl::plugin::abi

#endif  // TF_OPENCL_CC_PLUGIN_ABI_TENSOR_ARRAY_H_
