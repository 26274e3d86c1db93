#include "cc/runtime/launch_backlog.h"

#include <chrono>
#include <system_error>
#include <utility>

#include "cc/runtime/kernel.h"

namespace tf_opencl::runtime {
namespace {

constexpr size_t kCapacity = 512;
constexpr int kStreakToWake = 8;
// Going to sleep and being woken take longer than several launches, so short waits spin.
constexpr auto kLongestSpin = std::chrono::microseconds(200);

template <typename Condition>
bool SpinUntil(const Condition& holds) {
  const auto end = std::chrono::steady_clock::now() + kLongestSpin;
  while (!holds()) {
    if (std::chrono::steady_clock::now() > end) return false;
#if defined(__x86_64__)
    for (int i = 0; i < 16; ++i) __builtin_ia32_pause();
#endif
  }
  return true;
}

}  // namespace

LaunchBacklog::LaunchBacklog(Issue issue, std::function<void()> flush)
    : issue_(std::move(issue)), flush_(std::move(flush)), ring_(kCapacity) {}

LaunchBacklog::~LaunchBacklog() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(adding_);
    is_ending_ = true;
  }
  woken_.notify_one();
  thread_.join();
}

bool LaunchBacklog::Wake() {
  try {
    if (!thread_.joinable()) thread_ = std::thread(&LaunchBacklog::Work, this);
  } catch (const std::system_error&) {
    return false;
  }
  is_awake_ = true;
  woken_.notify_one();
  return true;
}

template <typename Fill>
bool LaunchBacklog::Append(const Fill& fill) {
  const std::lock_guard lock(adding_);
  if (is_stuck_ || added_ - issued_ == kCapacity) return false;
  if (!is_awake_) {
    if (++streak_ < kStreakToWake || !Wake()) return false;
    EndStreak();
  }
  fill(ring_[added_ % kCapacity]);
  ++added_;
  has_work_ = true;
  return true;
}

bool LaunchBacklog::Add(const std::function<void()>& command) {
  return Append([&](Launch& launch) { launch.command = command; });
}

bool LaunchBacklog::Add(Kernel& kernel, NdRange range, const std::vector<Argument>& arguments) {
  return Append([&](Launch& launch) {
    launch.range = range;
    launch.arguments = arguments;
    launch.bytes.clear();
    for (const Argument& argument : arguments) {
      if (argument.data)
        launch.bytes.append(static_cast<const char*>(argument.data), argument.size);
    }
    const char* next = launch.bytes.data();
    for (Argument& argument : launch.arguments) {
      if (argument.data) argument.data = std::exchange(next, next + argument.size);
    }
    launch.kernel = kernel.shared_from_this();
  });
}

bool LaunchBacklog::FlushSoon(bool wake) {
  const std::lock_guard lock(adding_);
  if (!is_awake_ && !(wake && Wake())) return false;
  return has_work_ = true;
}

void LaunchBacklog::IssueUpTo(uint64_t count) {
  try {
    for (; issued_ < count; ++issued_) {
      Launch& launch = ring_[issued_ % kCapacity];
      launch.command ? launch.command() : issue_(*launch.kernel, launch.range, launch.arguments);
      launch.command = nullptr;
      launch.kernel = nullptr;
    }
  } catch (...) {
    is_stuck_ = true;
    throw;
  }
  is_stuck_ = false;
}

void LaunchBacklog::Settle() {
  const uint64_t count = added_;
  std::unique_lock lock(issuing_, std::defer_lock);
  if (issued_ >= count) return;
  if (!SpinUntil([&] { return issued_ >= count || lock.try_lock(); })) lock.lock();
  if (lock) IssueUpTo(count);
}

bool LaunchBacklog::AwaitWork() {
  while (!SpinUntil([&] { return has_work_.load(); })) {
    std::unique_lock lock(adding_);
    if (has_work_) break;
    is_awake_ = false;
    woken_.wait(lock, [&] { return is_awake_ || is_ending_; });
    if (is_ending_) return false;
  }
  return true;
}

void LaunchBacklog::Work() {
  while (AwaitWork()) {
    has_work_ = false;
    try {
      if (const std::lock_guard lock(issuing_); !is_stuck_) IssueUpTo(added_);
      flush_();
    } catch (const std::exception&) {
      // Whoever settles next meets the failure, and has a user to tell.
    }
  }
}

}  // namespace tf_opencl::runtime
