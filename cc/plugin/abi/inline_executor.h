// An executor that starts a function's graph on the thread that calls it. TensorFlow's own hands
// each argument to a pool and then waits, and waking those threads takes longer than all the
// launches of a small model.

#ifndef TF_OPENCL_CC_PLUGIN_ABI_INLINE_EXECUTOR_H_
#define TF_OPENCL_CC_PLUGIN_ABI_INLINE_EXECUTOR_H_

namespace tf_opencl::plugin::abi {

// tf_opencl/shims/speed/inline_calls.py asks for it by this name.
constexpr char kInlineExecutor[] = "OPENCL_INLINE";

void RegisterInlineExecutor(const char* device_type);

}  // namespace tf_opencl::plugin::abi

#endif  // TF_OPENCL_CC_PLUGIN_ABI_INLINE_EXECUTOR_H_
