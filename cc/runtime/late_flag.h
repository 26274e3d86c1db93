// A bool that is on its way to the host, which goes on enqueueing and waits for it later.

#ifndef TF_OPENCL_CC_RUNTIME_LATE_FLAG_H_
#define TF_OPENCL_CC_RUNTIME_LATE_FLAG_H_

#include <future>
#include <memory>
#include <mutex>
#include <vector>

#include "cc/runtime/buffer.h"
#include "cc/runtime/staging.h"

namespace tf_opencl::runtime {

// The pinned memory that flags arrive in, which is slow to get. Thread-safe.
struct FlagStages {
  std::mutex mutex;
  std::vector<std::unique_ptr<Stage>> free;
};

class LateFlag {
 public:
  LateFlag(Context& context, FlagStages& stages, Buffer source);
  LateFlag(const LateFlag&) = delete;
  ~LateFlag();

  // Waits for what was enqueued before the flag, and for nothing since.
  bool Get();

 private:
  Context& context_;
  FlagStages& stages_;
  std::unique_ptr<Stage> stage_;
  std::future<SharedEvent> arrival_;
  bool has_arrived_ = false;
};

}  // namespace tf_opencl::runtime

#endif  // TF_OPENCL_CC_RUNTIME_LATE_FLAG_H_
