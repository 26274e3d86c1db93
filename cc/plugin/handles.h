// Owners for TensorFlow's handles.

#ifndef TF_OPENCL_CC_PLUGIN_HANDLES_H_
#define TF_OPENCL_CC_PLUGIN_HANDLES_H_

#include <memory>
#include <string_view>

#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/c/tf_tensor.h"

namespace tf_opencl::plugin {

template <auto kDelete>
struct Deleter {
  template <typename T>
  void operator()(T* handle) const {
    kDelete(handle);
  }
};

using TensorHandle = std::unique_ptr<TF_Tensor, Deleter<TF_DeleteTensor>>;
using BufferHandle = std::unique_ptr<TF_Buffer, Deleter<TF_DeleteBuffer>>;

inline std::string_view Contents(const TF_Buffer& buffer) {
  return {static_cast<const char*>(buffer.data), buffer.length};
}

}  // namespace tf_opencl::plugin

#endif  // TF_OPENCL_CC_PLUGIN_HANDLES_H_
