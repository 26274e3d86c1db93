// What every kernel written against TensorFlow's C API needs from its context.

#ifndef TF_OPENCL_CC_PLUGIN_KERNEL_CONTEXT_H_
#define TF_OPENCL_CC_PLUGIN_KERNEL_CONTEXT_H_

#include "cc/executor/invocation.h"
#include "cc/ops/registry.h"
#include "cc/plugin/failure_trap.h"
#include "cc/plugin/status.h"
#include "cc/plugin/stream_executor.h"
#include "tensorflow/c/kernels.h"

namespace tf_opencl::plugin {

inline runtime::Device& DeviceOf(TF_OpKernelContext* context, const Status& status) {
  const SP_Stream stream = TF_GetStream(context, status.get());
  status.ThrowIfError();
  return *stream->device;
}

// Makes a failure of `body` the kernel's error.
template <typename F>
void Report(TF_OpKernelContext* context, F body) {
  const Status outcome;
  Guard(outcome.get(), [&] { FailureTrap::Around(body); });
  if (!outcome.ok()) TF_OpKernelContext_Failure(context, outcome.get());
}

inline executor::Argument ArgumentOf(const TF_Tensor* tensor) {
  ir::Dims shape(TF_NumDims(tensor));
  for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = TF_Dim(tensor, axis);
  return {ops::SeenAs(static_cast<ir::DType>(TF_TensorType(tensor))), std::move(shape),
          TF_TensorData(tensor)};
}

}  // namespace tf_opencl::plugin

#endif  // TF_OPENCL_CC_PLUGIN_KERNEL_CONTEXT_H_
