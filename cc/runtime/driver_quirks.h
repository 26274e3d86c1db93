// Where drivers differ in what they report and in how they treat memory.

#ifndef TF_OPENCL_CC_RUNTIME_DRIVER_QUIRKS_H_
#define TF_OPENCL_CC_RUNTIME_DRIVER_QUIRKS_H_

#include "cc/runtime/device_info.h"

namespace tf_opencl::runtime {

// Whether it is a GPU that the driver reports as a CPU.
bool IsDisguisedGpu(const DeviceInfo& device);

// Whether it is a processor's GPU that the driver reports as it does a card.
bool IsDisguisedApu(const DeviceInfo& device);

// Whether the host should write into the device's buffers through a mapping, and so save a copy.
bool MapsInPlace(const DeviceInfo& device);

}  // namespace tf_opencl::runtime

#endif  // TF_OPENCL_CC_RUNTIME_DRIVER_QUIRKS_H_
