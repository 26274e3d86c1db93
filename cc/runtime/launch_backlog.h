// Launches, and the small commands between them, that a thread of its own hands to the driver,
// while the caller goes on to its next op. On a GPU the driver takes about as long over a launch as
// TensorFlow takes over an op.

#ifndef TF_OPENCL_CC_RUNTIME_LAUNCH_BACKLOG_H_
#define TF_OPENCL_CC_RUNTIME_LAUNCH_BACKLOG_H_

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "cc/runtime/queue.h"

namespace tf_opencl::runtime {

// Thread-safe. No launch is ever dropped: one that the driver refuses stays first in line, and
// Settle tries it again, and throws, until it is taken.
class LaunchBacklog {
 public:
  using Issue = std::function<void(Kernel&, NdRange, const std::vector<Argument>&)>;

  // The thread calls `flush` after each run of launches. Nobody waits for that, as some drivers'
  // clFlush waits for the device.
  LaunchBacklog(Issue issue, std::function<void()> flush);
  ~LaunchBacklog();

  // Returns false if the caller is to settle and launch by itself. Waking the thread pays only for
  // a streak that nothing has had to settle.
  bool Add(Kernel& kernel, NdRange range, const std::vector<Argument>& arguments);
  bool Add(const std::function<void()>& command);
  void EndStreak() { streak_.store(0, std::memory_order_relaxed); }

  // Returns false if the caller is to flush by itself, as the thread is asleep and stays so.
  bool FlushSoon(bool wake);
  // Returns once the driver has been given the launches added so far.
  void Settle();

 private:
  struct Launch {
    std::function<void()> command;  // In place of the rest.
    std::shared_ptr<Kernel> kernel;
    NdRange range;
    std::vector<Argument> arguments;
    std::string bytes;  // That the arguments point to.
  };

  // Adds the next entry of the ring, once `fill` has written it.
  template <typename Fill>
  bool Append(const Fill& fill);
  bool Wake();
  void Work();
  bool AwaitWork();
  void IssueUpTo(uint64_t count);

  const Issue issue_;
  const std::function<void()> flush_;
  std::vector<Launch> ring_;
  std::thread thread_;

  // Counts of launches: issued_ <= added_. The two threads write to different lines of
  // the cache.
  alignas(64) std::mutex adding_;
  std::condition_variable woken_;
  bool is_awake_ = false;
  bool is_ending_ = false;
  std::atomic<int> streak_{0};
  alignas(64) std::atomic<uint64_t> added_{0};
  std::atomic<bool> has_work_{false};
  alignas(64) std::mutex issuing_;
  std::atomic<uint64_t> issued_{0};
  std::atomic<bool> is_stuck_{false};
};

}  // namespace tf_opencl::runtime

#endif  // TF_OPENCL_CC_RUNTIME_LAUNCH_BACKLOG_H_
