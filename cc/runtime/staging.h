// The host memory that uploads pass through: a pool of stages, bounded in its total size.

#ifndef TF_OPENCL_CC_RUNTIME_STAGING_H_
#define TF_OPENCL_CC_RUNTIME_STAGING_H_

#include <cstdint>
#include <list>
#include <memory>
#include <optional>

#include "cc/runtime/opencl.h"
#include "cc/runtime/slab.h"

namespace tf_opencl::runtime {

class Context;

// A run of host memory, pinned for a GPU, that is filled from its start.
class Stage {
 public:
  Stage(Context& context, int64_t capacity);
  ~Stage();

  int64_t capacity() const { return capacity_; }
  char* data() const { return data_; }
  bool HasRoomFor(int64_t bytes) const { return !last_use && used_ + bytes <= capacity_; }
  // Returns where the copy lies.
  const char* Append(const char* source, int64_t bytes);
  void Clear();
  // Device memory of the same size, made on first use. Null while the device is too full.
  const Slab* landing();

  // Once set, the stage takes no more data. It is free again when this event has completed.
  SharedEvent last_use;
  // The last turn of the pool at which a stage of about this size was asked for.
  int64_t needed_at = 0;

 private:
  void Pin();

  Context& context_;
  const int64_t capacity_;
  std::unique_ptr<char[]> pageable_;
  cl_command_queue queue_ = nullptr;
  Owned<cl_mem> pinned_;
  std::optional<Slab> landing_;
  char* data_ = nullptr;
  int64_t used_ = 0;
};

// Stages are as large as the uploads that asked for them. One gives way only to a larger one, or
// when its size has long gone unneeded, so a training loop soon stops allocating. Not thread-safe.
class StagePool {
 public:
  explicit StagePool(Context& context);

  // Half the pool, so that one stage can be filled while another is read.
  int64_t largest_stage() const { return limit_ / 2; }
  // A stage with room for `bytes`. Waits for the device only when the pool is full.
  Stage& StageFor(int64_t bytes);

 private:
  void CloseNewest();
  void FreeOldest();
  // Moves a free or a new stage to the end of busy_, if there is one or room for one.
  bool Open(int64_t capacity);

  Context& context_;
  const int64_t limit_;
  int64_t turn_ = 0;       // Counts the stages opened.
  std::list<Stage> busy_;  // In the order of the queue.
  std::list<Stage> free_;  // The smallest comes first.
};

}  // namespace tf_opencl::runtime

#endif  // TF_OPENCL_CC_RUNTIME_STAGING_H_
