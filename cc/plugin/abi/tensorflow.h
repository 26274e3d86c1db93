// This folder holds all that depends on the layout of TensorFlow's C++ classes: what the C API
// can't reach, or reaches wrongly. Its other headers show none of those classes. Each of its .cc
// files includes this one first, and nothing else may.

#ifndef TF_OPENCL_CC_PLUGIN_ABI_TENSORFLOW_H_
#define TF_OPENCL_CC_PLUGIN_ABI_TENSORFLOW_H_

// TensorFlow's inline functions must be compiled as they were in its own libraries.
#ifndef NDEBUG
#define NDEBUG
#endif
#define EIGEN_MAX_ALIGN_BYTES 64

#include "cc/base/error.h"
#include "cc/plugin/abi/context.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace tf_opencl::plugin::abi {

namespace tf = tensorflow;

inline void ThrowIfError(const absl::Status& status) {
  if (!status.ok()) Fail(static_cast<Code>(status.code()), status.message());
}

inline tf::OpKernelContext& Unwrap(const Context& context) {
  return *reinterpret_cast<tf::OpKernelContext*>(context.get());
}

inline Context Wrap(tf::OpKernelContext* context) {
  return Context(reinterpret_cast<TF_OpKernelContext*>(context));
}

tf::TensorShape ShapeOf(const ir::Dims& sizes);

// A context in which TensorFlow's code for the CPU can run.
class HostContext {
 public:
  static tf::DeviceBase& Device();

  explicit HostContext(tf::OpKernel& kernel, std::vector<tf::Tensor> inputs = {});
  tf::OpKernelContext* get() { return &*context_; }

 private:
  std::vector<tf::Tensor> tensors_;
  std::vector<tf::TensorValue> inputs_;
  std::vector<tf::AllocatorAttributes> attributes_;
  tf::OpKernelContext::Params params_;
  std::optional<tf::OpKernelContext> context_;
};

}  // namespace tf_opencl::plugin::abi

#endif  // TF_OPENCL_CC_PLUGIN_ABI_TENSORFLOW_H_
