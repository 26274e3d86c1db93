// The OPENCL platform as TensorFlow's StreamExecutor sees it: devices, memory and copies.

#ifndef TF_OPENCL_CC_PLUGIN_STREAM_EXECUTOR_H_
#define TF_OPENCL_CC_PLUGIN_STREAM_EXECUTOR_H_

#include "cc/runtime/device.h"

// All of TensorFlow's streams on one device stand for that device's one in-order queue.
struct SP_Stream_st {
  tf_opencl::runtime::Device* device;
};

namespace tf_opencl::plugin {

inline constexpr char kDeviceType[] = "OPENCL";

// Either address may be in the host's memory or in any device's.
void CopyBytes(void* destination, const void* source, int64_t bytes);

}  // namespace tf_opencl::plugin

#endif  // TF_OPENCL_CC_PLUGIN_STREAM_EXECUTOR_H_
