#include "cc/runtime/build_helpers.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <cstdio>
#include <filesystem>
#include <list>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "cc/base/settings.h"
#include "cc/runtime/build_service.h"
#include "cc/runtime/child_process.h"
#include "cc/runtime/compiler_quirks.h"
#include "cc/runtime/memory_limit.h"
#include "cc/runtime/opencl.h"
#include "cc/runtime/threads.h"

namespace tf_opencl::runtime {
namespace {

using Clock = std::chrono::steady_clock;

constexpr char kProgram[] = "tf_opencl_builder";
constexpr int kMostHelpers = 14;
// A helper's context takes device memory: half a gigabyte on the largest cards.
constexpr int64_t kDeviceBytesForEach = int64_t{3} << 30;

std::string BesideThisLibrary(const char* name) {
  Dl_info library;
  if (!dladdr(kProgram, &library)) return "";
  std::error_code ignored;
  return std::filesystem::absolute(library.dli_fname, ignored).replace_filename(name);
}

// One of `count` locks in a folder. Where there can be no locks, every seat is free.
class Seat {
 public:
  Seat(const std::string& folder, int count) {
    if (folder.empty()) return;
    std::error_code ignored;
    std::filesystem::create_directories(folder, ignored);
    for (int i = 0; i < count; ++i) {
      file_ = open(StrCat(folder, "/", i).c_str(),
                   O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
      if (file_ < 0 || flock(file_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
      close(std::exchange(file_, -1));
    }
    is_granted_ = false;
  }
  Seat(const Seat&) = delete;
  Seat& operator=(const Seat&) = delete;
  ~Seat() {
    if (file_ < 0) return;
    flock(file_, LOCK_UN);  // A forked child may have the file open too.
    close(file_);
  }

  bool is_granted() const { return is_granted_; }

 private:
  int file_ = -1;
  bool is_granted_ = true;
};

struct Helper {
  enum Phase { kStarting, kFree, kBusy, kLeaving } phase = kStarting;
  const ChildProcess* process = nullptr;
};

}  // namespace

struct BuildHelpers::State {
  State(const DeviceInfo& device, Options given)
      : options(std::move(given)), greeting(Greeting(device)), allowed(options.limit) {}

  Helper* Find(Helper::Phase phase) {
    const auto found = std::find_if(helpers.begin(), helpers.end(),
                                    [&](const Helper& helper) { return helper.phase == phase; });
    return found == helpers.end() ? nullptr : &*found;
  }

  void Enter(Helper& helper, Helper::Phase phase) {
    helper.phase = phase;
    changed.notify_all();
  }

  // For a helper that has failed.
  void Lose(const std::string& reason) {
    if (allowed-- < options.limit || dismissed) return;
    std::fprintf(stderr, "tf_opencl: kernels may take longer to build, as a helper failed: %s\n",
                 reason.c_str());
  }

  // Call it without the mutex.
  std::optional<Message> Ask(const ChildProcess& process, const Message& message) const {
    const Deadline deadline = Clock::now() + options.patience;
    try {
      if (Send(process.socket(), message, deadline)) return Receive(process.socket(), deadline);
    } catch (const std::bad_alloc&) {
      // A part of a message is left in the socket, so this too is the end of the helper.
    }
    return std::nullopt;
  }

  // Returns when the process is no longer of use.
  void Employ(Helper& helper, const ChildProcess& process) {
    std::unique_lock lock(mutex);
    if (dismissed) return;
    helper.process = &process;
    lock.unlock();
    const std::optional<Message> answer = Ask(process, greeting);
    const bool is_ready = answer == greeting;
    lock.lock();
    if (!is_ready) Lose(answer ? StrJoin(*answer, " ") : "it crashed or hung at its start");
    Enter(helper, is_ready ? Helper::kFree : Helper::kLeaving);
    while (helper.phase != Helper::kLeaving) {
      if (helper.phase == Helper::kBusy) {
        changed.wait(lock);
      } else if (dismissed || Clock::now() >= last_use + options.idle_time) {
        Enter(helper, Helper::kLeaving);
      } else {
        changed.wait_until(lock, last_use + options.idle_time);
      }
    }
    helper.process = nullptr;
  }

  // The thread that owns one helper.
  void Keep(std::list<Helper>::iterator helper) {
    std::string failure;
    try {
      if (const Seat seat(options.seats, options.limit); seat.is_granted()) {
        Employ(*helper, ChildProcess(options.program));
      }
    } catch (const std::exception& error) {
      failure = error.what();
    }
    const std::lock_guard lock(mutex);
    if (!failure.empty()) Lose(failure);
    helpers.erase(helper);
    changed.notify_all();
  }

  const Options options;
  const Message greeting;
  std::mutex mutex;
  std::condition_variable changed;
  std::list<Helper> helpers;
  int allowed;
  bool dismissed = false;
  bool is_building_here = false;
  Clock::time_point last_use;
};

BuildHelpers::Options BuildHelpers::Options::For(const DeviceInfo& device) {
  const Settings& settings = GetSettings();
  // On an integrated GPU, the helpers' compilers and the model share one memory.
  const int64_t memory = device.shares_host_memory ? HostMemory() / 2 : device.global_memory;
  const int fitting =
      std::min<int64_t>({kMostHelpers, AllowedCores(), memory / kDeviceBytesForEach});
  const int usual = GainsFromBuildHelpers(device) && fitting > 1 ? fitting : 0;
  return {BesideThisLibrary(kProgram), settings.build_processes.value_or(usual),
          settings.cache_dir.empty() ? "" : settings.cache_dir + "/builders"};
}

BuildHelpers::BuildHelpers(const DeviceInfo& device, Options options)
    : state_(std::make_shared<State>(device, std::move(options))) {}

BuildHelpers::~BuildHelpers() { Dismiss(); }

int BuildHelpers::limit() const { return state_->options.limit; }

void BuildHelpers::Start(int count) {
  State& state = *state_;
  const std::lock_guard lock(state.mutex);
  state.last_use = Clock::now();
  while (!state.dismissed &&
         static_cast<int>(state.helpers.size()) < std::min(count, state.allowed)) {
    const auto helper = state.helpers.emplace(state.helpers.end());
    try {
      std::thread(&State::Keep, state_, helper).detach();
    } catch (const std::system_error&) {
      state.helpers.erase(helper);
      return;
    }
  }
}

std::optional<std::string> BuildHelpers::Build(const ProgramSource& source,
                                               const std::function<void()>& build_here) {
  State& state = *state_;
  const Message order = Order(source);
  std::unique_lock lock(state.mutex);
  state.changed.wait(lock, [&] {
    if (state.Find(Helper::kFree)) return true;
    return !state.Find(Helper::kBusy) && !(state.is_building_here && state.Find(Helper::kStarting));
  });
  if (Helper* helper = state.Find(Helper::kFree)) {
    helper->phase = Helper::kBusy;
    lock.unlock();
    std::optional<Message> answer = state.Ask(*helper->process, order);
    lock.lock();
    state.last_use = Clock::now();
    if (!answer) state.Lose("it crashed or hung over the kernel " + source.entry);
    state.Enter(*helper, answer ? Helper::kFree : Helper::kLeaving);
    if (answer && answer->size() == 1) return std::move(answer->front());
  }

  state.is_building_here = true;
  lock.unlock();
  const std::unique_ptr<State, void (*)(State*)> end_turn(&state, [](State* state) {
    const std::lock_guard lock(state->mutex);
    state->is_building_here = false;
    state->changed.notify_all();
  });
  build_here();
  return std::nullopt;
}

bool BuildHelpers::Dismiss() {
  if (IsForkedChild()) return false;  // They are the parent's.
  State& state = *state_;
  std::unique_lock lock(state.mutex);
  if (state.dismissed) return false;
  const bool had_any = !state.helpers.empty();
  state.dismissed = true;
  for (const Helper& helper : state.helpers) {
    if (helper.process) helper.process->HangUp();
  }
  state.changed.notify_all();
  // A process that is stuck in the driver can't be killed.
  state.changed.wait_for(lock, std::chrono::seconds(10), [&] { return state.helpers.empty(); });
  return had_any;
}

}  // namespace tf_opencl::runtime
