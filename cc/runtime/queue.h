// A device's in-order queue, in the style of SYCL's.

#ifndef TF_OPENCL_CC_RUNTIME_QUEUE_H_
#define TF_OPENCL_CC_RUNTIME_QUEUE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "cc/runtime/buffer.h"
#include "cc/runtime/program_cache.h"
#include "cc/runtime/trace_event.h"

namespace tf_opencl::runtime {

class LateFlag;

// A one-dimensional range of work-groups.
struct NdRange {
  int64_t groups = 1;
  int group_size = 1;
  // How long it may take, as a share of what should be submitted to the device at once.
  double load = 0;
};

// A kernel argument: a slab, or plain bytes that are read before parallel_for returns.
struct Argument {
  Argument(const Slab* slab) : slab(slab) {}
  Argument(const void* data, size_t size) : data(data), size(size) {}

  const Slab* slab = nullptr;
  const void* data = nullptr;
  size_t size = 0;
};

// Thread-safe. Download and Wait wait for the device; the rest only when far ahead of it.
class Queue {
 public:
  explicit Queue(Context& context);
  ~Queue();

  // `label` names the user's ops for profiles.
  void parallel_for(Kernel& kernel, NdRange range, const std::vector<Argument>& arguments,
                    std::string_view label);
  // `source` may be reused as soon as this returns.
  void Upload(Buffer destination, const void* source, int64_t bytes);
  void Download(void* destination, Buffer source, int64_t bytes);
  // Of one bool. It doesn't wait.
  std::unique_ptr<LateFlag> DownloadLater(Buffer source);
  void Copy(Buffer destination, Buffer source, int64_t bytes);
  void Fill(Buffer destination, const void* pattern, int pattern_bytes, int64_t bytes);
  // Hands what has been enqueued to the device.
  void Flush();
  void Wait();

  // Records every command from now until the matching EndTrace, which takes the returned mark.
  // Both wait for the device. Traces may overlap.
  size_t BeginTrace();
  std::vector<TraceEvent> EndTrace(size_t mark);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tf_opencl::runtime

#endif  // TF_OPENCL_CC_RUNTIME_QUEUE_H_
