// The OPENCL platform as TensorFlow's StreamExecutor sees it: devices, memory and copies.

#ifndef TF_OPENCL_CC_PLUGIN_STREAM_EXECUTOR_H_
#define TF_OPENCL_CC_PLUGIN_STREAM_EXECUTOR_H_

#include "cc/plugin/device_memory.h"
#include "cc/runtime/device.h"

// All of TensorFlow's streams on one device stand for that device's one in-order queue.
struct SP_Stream_st {
  tf_opencl::runtime::Device* device;
};

#endif  // TF_OPENCL_CC_PLUGIN_STREAM_EXECUTOR_H_
