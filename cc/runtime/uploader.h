// Copies host data to the device without waiting for the kernels that are queued there.
//
// The data is first copied to a stage: host memory, pinned for a GPU. A small piece is written
// from there by the main queue. A large one crosses the bus on the side queue, while kernels run,
// into a landing buffer of the stage's own, and the main queue then copies it to its place. It
// can't go there directly, since kernels that are still queued may use that block's last tenant.

#ifndef TF_OPENCL_CC_RUNTIME_UPLOADER_H_
#define TF_OPENCL_CC_RUNTIME_UPLOADER_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>

#include "cc/runtime/buffer.h"

namespace tf_opencl::runtime {

class Context;

// Thread-safe.
class Uploader {
 public:
  explicit Uploader(Context& context);
  ~Uploader();

  // Waits for the device only when every stage is still in use.
  void Upload(Buffer destination, const char* source, int64_t bytes);

 private:
  class Stage;

  // Makes room for `bytes` in the newest stage.
  Stage& StageFor(int64_t bytes);
  void Write(Buffer destination, const char* source, int64_t bytes);
  void WriteAlongside(Buffer destination, const char* source, int64_t bytes);

  Context& context_;
  const size_t max_stages_;
  std::mutex mutex_;
  std::deque<std::unique_ptr<Stage>> stages_;  // The least recently used comes first.
};

}  // namespace tf_opencl::runtime

#endif  // TF_OPENCL_CC_RUNTIME_UPLOADER_H_
