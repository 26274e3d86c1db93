#include "cc/runtime/command_stream.h"

#include <algorithm>
#include <chrono>
#include <limits>
#include <thread>
#include <utility>

#include "cc/runtime/context.h"
#include "cc/runtime/kernel.h"

namespace tf_opencl::runtime {

namespace {

// No driver takes this long over clFlush unless it waits for the device, or loses its core.
constexpr auto kSlowFlush = std::chrono::milliseconds(1);
constexpr int kSlowFlushesThatTell = 3, kMostSlowFlushes = 64;

// Rusticl's clFinish doesn't report failed commands, and in Mesa 22 it doesn't wait for those that
// have been flushed. A marker behind them does both.
cl_int FinishAll(cl_command_queue queue) {
  cl_event end = nullptr;
  const cl_int marked = Cl().EnqueueMarkerWithWaitList(queue, 0, nullptr, &end);
  const Owned<cl_event> owner(end);
  cl_int status = Cl().Finish(queue);
  if (status != CL_SUCCESS || marked != CL_SUCCESS) return status;
  Cl().GetEventInfo(end, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return std::min(status, CL_SUCCESS);
}

}  // namespace

// A GPU gets a few training steps of slack. A CPU device shares the host's cores, so that a long
// queue gains nothing there and only delays Ctrl-C.
CommandStream::CommandStream(Context& context)
    : context_(context),
      max_checkpoints_(context.info().is_cpu ? 2 : 24),
      defers_(context.info().is_gpu && std::thread::hardware_concurrency() > 1),
      backlog_(
          [this](Kernel& kernel, NdRange range, const std::vector<Argument>& arguments) {
            LaunchNow(kernel, range, arguments, "");
          },
          [this] { FlushNow(); }) {}

void CommandStream::LaunchNow(Kernel& kernel, NdRange range, const std::vector<Argument>& arguments,
                              std::string_view label) {
  const size_t local = range.group_size, global = range.groups * local;
  SubmitNow({"clEnqueueNDRangeKernel", CommandKind::kKernel, kernel.name(), /*bytes=*/0,
             /*needs_event=*/false, label, range.groups, range.group_size, range.load},
            [&](cl_command_queue queue, cl_event* event) {
              kernel.SetArguments(arguments);
              return Cl().EnqueueNDRangeKernel(queue, kernel.handle(), 1, nullptr, &global, &local,
                                               0, nullptr, event);
            });
}

void CommandStream::Launch(Kernel& kernel, NdRange range, const std::vector<Argument>& arguments,
                           std::string_view label) {
  if (!MayDefer() || !kernel.HasRunOn(range) || !backlog_.Add(kernel, range, arguments)) {
    backlog_.Settle();
    LaunchNow(kernel, range, arguments, label);
    kernel.NoteRun(range);
  }
  last_launch_ = ++submitted_;
}

void CommandStream::Defer(const std::function<void()>& submit) {
  if (!MayDefer() || !backlog_.Add(submit)) {
    backlog_.Settle();
    submit();
  }
  ++submitted_;
}

SharedEvent CommandStream::Collect(std::future<SharedEvent>& posted) {
  // Settling would also wait for the later launches, and leave their thread without work. But only
  // that tells of a launch which the driver has refused.
  constexpr auto kPatience = std::chrono::milliseconds(5);
  if (posted.wait_for(kPatience) != std::future_status::ready) Settle();
  return posted.get();
}

bool CommandStream::MayDefer() const {
  context_.CheckUsable();
  return defers_ && traces_ == 0;
}

void CommandStream::Settle() {
  context_.CheckUsable();
  backlog_.EndStreak();
  backlog_.Settle();
}

int64_t CommandStream::HostNanoseconds() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::unique_lock<std::mutex> CommandStream::Lock() {
  context_.CheckUsable();
  std::unique_lock lock(mutex_);
  if (!queue_) {
    Owned<cl_command_queue>& queue = traces_ > 0 ? timed_queue_ : plain_queue_;
    if (!queue) {
      queue = CL_CREATE(CreateCommandQueue, context_.handle(), context_.device(),
                        traces_ > 0 ? CL_QUEUE_PROFILING_ENABLE : 0);
    }
    queue_ = queue.get();
  }
  return lock;
}

cl_command_queue CommandStream::CurrentQueue() {
  context_.CheckUsable();
  std::lock_guard lock(mutex_);
  return queue_;
}

SharedEvent CommandStream::Track(const Command& command, int64_t host_ns, SharedEvent event,
                                 std::unique_lock<std::mutex>& lock) {
  if (traces_ > 0) {
    records_.push_back({{command.kind, std::string(command.name), std::string(command.label),
                         command.bytes, command.groups, command.group_size},
                        event,
                        host_ns});
  }
  if (!AtCheckpoint()) return event;
  since_checkpoint_ = 0;
  checkpoints_.push_back(event);
  SharedEvent oldest;
  if (checkpoints_.size() > max_checkpoints_) {
    oldest = std::move(checkpoints_.front());
    checkpoints_.pop_front();
  }
  lock.unlock();
  FlushNow();
  if (oldest) Await(oldest);
  return event;
}

SharedEvent CommandStream::Mark() {
  Settle();
  std::unique_lock lock = Lock();
  cl_event event = nullptr;
  CL_CALL(EnqueueMarkerWithWaitList, queue_, 0, nullptr, &event);
  return Owned<cl_event>(event);
}

bool CommandStream::IsComplete(const SharedEvent& event) {
  const auto state = CL_QUERY(cl_int, GetEventInfo, event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS);
  if (state < 0) context_.CheckExecution(state, "a command");
  return state == CL_COMPLETE;
}

void CommandStream::Await(const SharedEvent& event) {
  const cl_event handle = event.get();
  context_.CheckExecution(Cl().WaitForEvents(1, &handle), "clWaitForEvents");
}

void CommandStream::Flush() {
  context_.CheckUsable();
  if (!defers_ || !backlog_.FlushSoon(/*wake=*/FlushesWait())) FlushNow();
}

void CommandStream::FlushNow() {
  const cl_command_queue queue = CurrentQueue();
  if (!queue) return;
  const auto start = std::chrono::steady_clock::now();
  context_.CheckExecution(Cl().Flush(queue), "clFlush");
  const bool was_slow = std::chrono::steady_clock::now() - start > kSlowFlush;
  slow_flushes_ = std::clamp(slow_flushes_ + (was_slow ? 1 : -1), 0, kMostSlowFlushes);
}

bool CommandStream::FlushesWait() const { return slow_flushes_ >= kSlowFlushesThatTell; }

void CommandStream::Finish() {
  const uint64_t submitted = submitted_;
  Settle();
  if (submitted == awaited_) return;
  if (cl_command_queue queue = CurrentQueue())
    context_.CheckExecution(FinishAll(queue), "clFinish");
  awaited_ = submitted;
}

void CommandStream::Drain() noexcept {
  if (IsForkedChild()) return;
  try {
    backlog_.Settle();
  } catch (const std::exception&) {
    // What the driver doesn't have is not running.
  }
  std::lock_guard lock(mutex_);
  if (queue_) FinishAll(queue_);
}

std::unique_lock<std::mutex> CommandStream::LockIdle() {
  Settle();
  std::unique_lock lock(mutex_);
  if (queue_) context_.CheckExecution(FinishAll(queue_), "clFinish");
  queue_ = nullptr;
  return lock;
}

size_t CommandStream::BeginTrace() {
  const std::unique_lock lock = LockIdle();
  ++traces_;
  return records_.size();
}

std::vector<TraceEvent> CommandStream::EndTrace(size_t mark) {
  std::unique_lock lock = LockIdle();
  Ensure(traces_ > 0 && mark <= records_.size(), "a trace was ended that had not begun");
  const std::vector<Record> records(records_.begin() + mark, records_.end());
  if (--traces_ == 0) records_ = std::vector<Record>();
  lock.unlock();
  return Time(records);
}

std::vector<TraceEvent> CommandStream::Time(const std::vector<Record>& records) {
  std::vector<TraceEvent> events;
  // OpenCL 1.2 doesn't relate the two clocks. Each command was queued after its host time was
  // taken, so the largest difference is the nearest to the truth.
  int64_t host_ahead_ns = std::numeric_limits<int64_t>::min();
  for (const Record& record : records) {
    const auto time = [&](cl_profiling_info when) -> int64_t {
      return CL_QUERY(cl_ulong, GetEventProfilingInfo, record.event.get(), when);
    };
    TraceEvent& event = events.emplace_back(record.trace);
    event.start_ns = time(CL_PROFILING_COMMAND_START);
    event.duration_ns = std::max<int64_t>(time(CL_PROFILING_COMMAND_END) - event.start_ns, 0);
    host_ahead_ns = std::max(host_ahead_ns, record.host_ns - time(CL_PROFILING_COMMAND_QUEUED));
  }
  for (TraceEvent& event : events) event.start_ns += host_ahead_ns;
  return events;
}

}  // namespace tf_opencl::runtime
