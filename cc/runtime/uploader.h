// Copies host data to the device without waiting for the kernels that are queued there.
//
// The data is first copied to a stage, whole if it fits one. A small piece is written from there by
// the main queue. A large one crosses the bus on the side queue, while kernels run, into a landing
// buffer of the stage's own, and the main queue then copies it to its place. It can't go there
// directly, since kernels that are still queued may use that block's last tenant.
//
// An integrated GPU has no bus to cross, so a large upload is copied once, into a mapping of its
// place. That has to wait for the queue. While kernels are queued a stage serves better, since the
// host then copies as they run.

#ifndef TF_OPENCL_CC_RUNTIME_UPLOADER_H_
#define TF_OPENCL_CC_RUNTIME_UPLOADER_H_

#include <cstdint>
#include <mutex>

#include "cc/runtime/buffer.h"
#include "cc/runtime/staging.h"

namespace tf_opencl::runtime {

class Context;

// Thread-safe.
class Uploader {
 public:
  explicit Uploader(Context& context);
  ~Uploader();

  // Waits for the device only when every stage is still in use, or none would hold the data.
  void Upload(Buffer destination, const char* source, int64_t bytes);

 private:
  void WriteInPlace(Buffer destination, const char* source, int64_t bytes);
  void Write(Stage& stage, Buffer destination, const char* source, int64_t bytes);
  void WriteAlongside(Stage& stage, Buffer destination, const char* source, int64_t bytes);

  Context& context_;
  const bool maps_in_place_;
  std::mutex mutex_;
  StagePool stages_;
};

}  // namespace tf_opencl::runtime

#endif  // TF_OPENCL_CC_RUNTIME_UPLOADER_H_
