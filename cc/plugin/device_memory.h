// Moving bytes. Each address may be in the host's memory or in any device's.

#ifndef TF_OPENCL_CC_PLUGIN_DEVICE_MEMORY_H_
#define TF_OPENCL_CC_PLUGIN_DEVICE_MEMORY_H_

#include <cstdint>

namespace tf_opencl::plugin {

inline constexpr char kDeviceType[] = "OPENCL";

void CopyBytes(void* destination, const void* source, int64_t bytes);
void FillBytes(void* destination, const void* pattern, int pattern_size, int64_t bytes);
void ClearBytes(void* destination, int64_t bytes);

}  // namespace tf_opencl::plugin

#endif  // TF_OPENCL_CC_PLUGIN_DEVICE_MEMORY_H_
