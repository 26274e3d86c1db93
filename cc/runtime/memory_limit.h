// How much of a device's memory its pool may take. Thread-safe.

#ifndef TF_OPENCL_CC_RUNTIME_MEMORY_LIMIT_H_
#define TF_OPENCL_CC_RUNTIME_MEMORY_LIMIT_H_

#include <cstdint>

#include "cc/runtime/device_info.h"

namespace tf_opencl::runtime {

struct MemoryLimit {
  int64_t bytes;
  const char* source;  // For an error message. Empty if the limit is the device's size.
};

int64_t HostMemory();

// The least of the device's size, TF_OPENCL_MEMORY_LIMIT and the program's own cap. An integrated
// GPU leaves the host a quarter of its memory, unless that setting says otherwise. A device is
// known by the address of its info().
MemoryLimit MemoryLimitOf(const DeviceInfo& device);

// Sets the program's own cap. Slabs that are in use stay.
void LimitMemory(const DeviceInfo& device, int64_t bytes);

}  // namespace tf_opencl::runtime

#endif  // TF_OPENCL_CC_RUNTIME_MEMORY_LIMIT_H_
