#include "cc/plugin/device_memory.h"

#include <algorithm>
#include <cstring>
#include <memory>

#include "cc/runtime/device.h"

namespace tf_opencl::plugin {
namespace {

using runtime::Device;

// Null for host memory.
Device* OwnerOf(const void* address) {
  for (Device* device : runtime::Devices()) {
    if (device->memory().Owns(address)) return device;
  }
  return nullptr;
}

// Two devices share no context, so the data passes through the host.
void CopyBetween(Device& to, runtime::Buffer destination, Device& from, runtime::Buffer source,
                 int64_t bytes) {
  const int64_t step = std::min<int64_t>(bytes, 16 << 20);
  const std::unique_ptr<char[]> host(new char[step]);
  for (int64_t done = 0; done < bytes; done += step) {
    const int64_t piece = std::min(step, bytes - done);
    from.queue().Download(host.get(), source + done, piece);
    to.queue().Upload(destination + done, host.get(), piece);
  }
}

}  // namespace

void CopyBytes(void* destination, const void* source, int64_t bytes) {
  if (bytes == 0) return;
  Device* const to = OwnerOf(destination);
  Device* const from = OwnerOf(source);
  if (!to && !from) {
    std::copy_n(static_cast<const char*>(source), bytes, static_cast<char*>(destination));
  } else if (!to) {
    from->queue().Download(destination, from->memory().Resolve(source), bytes);
  } else if (!from) {
    to->queue().Upload(to->memory().Resolve(destination), source, bytes);
  } else if (to == from) {
    to->queue().Copy(to->memory().Resolve(destination), to->memory().Resolve(source), bytes);
  } else {
    CopyBetween(*to, to->memory().Resolve(destination), *from, from->memory().Resolve(source),
                bytes);
  }
}

void FillBytes(void* destination, const void* pattern, int pattern_size, int64_t bytes) {
  if (Device* owner = OwnerOf(destination)) {
    owner->queue().Fill(owner->memory().Resolve(destination), pattern, pattern_size, bytes);
    return;
  }
  for (int64_t done = 0; done + pattern_size <= bytes; done += pattern_size)
    std::memcpy(static_cast<char*>(destination) + done, pattern, pattern_size);
}

void ClearBytes(void* destination, int64_t bytes) {
  const char zero = 0;
  FillBytes(destination, &zero, 1, bytes);
}

}  // namespace tf_opencl::plugin
