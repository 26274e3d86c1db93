// The one way into a device's OpenCL queue. It keeps the host within a bounded distance of the
// device, and records commands while a trace is on.

#ifndef TF_OPENCL_CC_RUNTIME_COMMAND_STREAM_H_
#define TF_OPENCL_CC_RUNTIME_COMMAND_STREAM_H_

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "cc/runtime/launch_backlog.h"
#include "cc/runtime/opencl.h"
#include "cc/runtime/trace_event.h"

namespace tf_opencl::runtime {

class Context;

struct Command {
  const char* function;  // The clEnqueue* function, for errors.
  CommandKind kind;
  std::string_view name;
  int64_t bytes = 0;
  bool needs_event = false;
  std::string_view label = {};
  int64_t groups = 0;
  int group_size = 0;
  double load = 0;
};

// Thread-safe. A thread that waits for the device holds up no other, except to begin or end a
// trace, or when the host is too far ahead.
class CommandStream {
 public:
  explicit CommandStream(Context& context);

  // Calls `cl_int enqueue(cl_command_queue, cl_event*)` while no other thread enqueues. The result
  // may be null unless the command needs an event.
  template <typename Enqueue>
  SharedEvent Submit(const Command& command, const Enqueue& enqueue) {
    Settle();
    SharedEvent event = SubmitNow(command, enqueue);
    ++submitted_;
    return event;
  }

  // The same for a command that the driver has no reason to refuse. `enqueue` is copied, and may be
  // called later, by the backlog's thread.
  template <typename Enqueue>
  void Post(const Command& command, const Enqueue& enqueue) {
    Defer([this, command, enqueue] { SubmitNow(command, enqueue); });
  }

  // The same for one that needs an event, which Collect gives.
  template <typename Enqueue>
  std::future<SharedEvent> PostForEvent(const Command& command, const Enqueue& enqueue) {
    const auto event = std::make_shared<std::promise<SharedEvent>>();
    Defer([this, command, enqueue, event] { event->set_value(SubmitNow(command, enqueue)); });
    return event->get_future();
  }
  SharedEvent Collect(std::future<SharedEvent>& posted);

  void Launch(Kernel& kernel, NdRange range, const std::vector<Argument>& arguments,
              std::string_view label);
  // Returns once the driver has all launches, and with them a hold on their slabs.
  void Settle();

  // An event that completes after everything submitted so far.
  SharedEvent Mark();
  bool IsComplete(const SharedEvent& event);
  void Await(const SharedEvent& event);
  // Awaits the event of the command that `submit` submits.
  template <typename F>
  void AwaitAll(const F& submit) {
    const uint64_t with_this = submitted_ + 1;
    Await(submit());
    awaited_ = with_this;
  }
  // Whether there has been a launch since the host last waited for all of them.
  bool MayBeComputing() const { return last_launch_ > awaited_; }
  // Leaves it to the backlog's thread if that is awake, or if the driver's clFlush waits.
  void Flush();
  void Finish();
  // Like Finish, but also on a lost device, and whatever comes of it.
  void Drain() noexcept;

  size_t BeginTrace();
  std::vector<TraceEvent> EndTrace(size_t mark);

 private:
  struct Record {
    TraceEvent trace;
    SharedEvent event;
    int64_t host_ns;  // Just before it was enqueued.
  };

  // A checkpoint comes when the loads add up to 1. It flushes, since a watchdog times what is
  // submitted together.
  static constexpr double kLeastLoad = 1.0 / 128;

  static int64_t HostNanoseconds();
  static std::vector<TraceEvent> Time(const std::vector<Record>& records);

  void Defer(const std::function<void()>& submit);
  // These three pass the backlog.
  template <typename Enqueue>
  SharedEvent SubmitNow(const Command& command, const Enqueue& enqueue) {
    std::unique_lock lock = Lock();
    since_checkpoint_ += kLeastLoad + command.load;
    const bool wanted = command.needs_event || traces_ > 0 || AtCheckpoint();
    const int64_t host_ns = traces_ > 0 ? HostNanoseconds() : 0;
    cl_event event = nullptr;
    Check(enqueue(queue_, wanted ? &event : nullptr), command.function);
    return wanted ? Track(command, host_ns, Owned<cl_event>(event), lock) : nullptr;
  }
  void LaunchNow(Kernel& kernel, NdRange range, const std::vector<Argument>& arguments,
                 std::string_view label);
  void FlushNow();
  bool FlushesWait() const;
  // Throws if the device can't be used.
  bool MayDefer() const;

  bool AtCheckpoint() const { return since_checkpoint_ >= 1; }
  // Sets queue_ to the queue for the next command.
  std::unique_lock<std::mutex> Lock();
  // Finishes queue_ and leaves it null, so that the next command may go to the other queue.
  std::unique_lock<std::mutex> LockIdle();
  // Null only if no command is pending.
  cl_command_queue CurrentQueue();
  SharedEvent Track(const Command& command, int64_t host_ns, SharedEvent event,
                    std::unique_lock<std::mutex>& lock);

  Context& context_;
  const size_t max_checkpoints_;
  std::mutex mutex_;
  // Timing slows some drivers down and can't be switched on later, so traces have their own queue.
  Owned<cl_command_queue> plain_queue_, timed_queue_;
  cl_command_queue queue_ = nullptr;
  double since_checkpoint_ = 0;
  // Counts of commands.
  std::atomic<uint64_t> submitted_{0}, last_launch_{0}, awaited_{0};
  std::deque<SharedEvent> checkpoints_;
  std::atomic<int> traces_{0};
  std::vector<Record> records_;
  const bool defers_;
  std::atomic<int> slow_flushes_{0};  // Lately.
  LaunchBacklog backlog_;
};

}  // namespace tf_opencl::runtime

#endif  // TF_OPENCL_CC_RUNTIME_COMMAND_STREAM_H_
