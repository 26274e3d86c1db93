#include "cc/runtime/memory_limit.h"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "cc/base/error.h"
#include "cc/base/settings.h"

namespace tf_opencl::runtime {
namespace {

std::mutex mutex;
// Never destroyed, as tensors may be allocated while the process ends.
auto& programs_caps = *new std::map<const DeviceInfo*, int64_t>;

}  // namespace

int64_t HostMemory() {
  static const int64_t bytes = int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  return bytes;
}

// What a driver reports for an integrated GPU may be nearly all of the host's memory, or only the
// firmware's share, beyond which it allocates as well.
MemoryLimit MemoryLimitOf(const DeviceInfo& device) {
  const bool is_integrated = device.is_integrated();
  MemoryLimit limit{device.global_memory, ""};
  if (is_integrated) {
    limit = {std::min(limit.bytes, HostMemory() / 4 * 3),
             " (TF_OPENCL_MEMORY_LIMIT can raise that)"};
  }
  const int64_t most = is_integrated ? HostMemory() : device.global_memory;
  if (const auto& setting = GetSettings().memory_limit;
      setting && (is_integrated || *setting < most))
    limit = {std::min(*setting, most), " (TF_OPENCL_MEMORY_LIMIT)"};
  const std::lock_guard lock(mutex);
  const auto cap = programs_caps.find(&device);
  if (cap != programs_caps.end() && cap->second < limit.bytes) {
    limit = {cap->second, " (the program's memory_limit)"};
  }
  return limit;
}

void LimitMemory(const DeviceInfo& device, int64_t bytes) {
  Require(bytes > 0, "a memory limit must be above 0, but is ", bytes);
  const std::lock_guard lock(mutex);
  programs_caps[&device] = bytes;
}

}  // namespace tf_opencl::runtime
