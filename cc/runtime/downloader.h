// Copies device data to the host. A small piece from a card passes through pinned memory, which
// NVIDIA's driver reads into in less than half the time.

#ifndef TF_OPENCL_CC_RUNTIME_DOWNLOADER_H_
#define TF_OPENCL_CC_RUNTIME_DOWNLOADER_H_

#include <cstdint>
#include <mutex>
#include <optional>

#include "cc/runtime/buffer.h"
#include "cc/runtime/staging.h"

namespace tf_opencl::runtime {

// Thread-safe. No download waits for another.
class Downloader {
 public:
  explicit Downloader(Context& context) : context_(context) {}

  // Waits for the device.
  void Download(char* destination, Buffer source, int64_t bytes);

 private:
  void Read(char* destination, Buffer source, int64_t bytes);

  Context& context_;
  std::mutex mutex_;
  std::optional<Stage> stage_;
};

}  // namespace tf_opencl::runtime

#endif  // TF_OPENCL_CC_RUNTIME_DOWNLOADER_H_
