#include "cc/runtime/memory_limit.h"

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

MemoryLimit MemoryLimitOf(const DeviceInfo& device) {
  MemoryLimit limit{device.global_memory, ""};
  if (const auto& setting = GetSettings().memory_limit; setting && *setting < limit.bytes) {
    limit = {*setting, " (TF_OPENCL_MEMORY_LIMIT)"};
  }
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
