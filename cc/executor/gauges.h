// Times a GPU with a few short kernels.

#ifndef TF_OPENCL_CC_EXECUTOR_GAUGES_H_
#define TF_OPENCL_CC_EXECUTOR_GAUGES_H_

#include <cstdint>

#include "cc/runtime/device.h"

namespace tf_opencl::executor {

struct Gauges {
  int64_t cores;
  int64_t registers;        // That a work-item can use without spilling.
  int64_t multiplications;  // Of all cores in a microsecond, as is the next.
  int64_t bytes;
  int64_t launch_nanoseconds;
};

// Waits for the device. It takes well under a second beside its builds, however slow the device is.
Gauges Measure(runtime::Device& device, int group_size);

}  // namespace tf_opencl::executor

#endif  // TF_OPENCL_CC_EXECUTOR_GAUGES_H_
