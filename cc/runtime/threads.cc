#include "cc/runtime/threads.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <system_error>
#include <thread>
#include <vector>

namespace tf_opencl::runtime {

int AllowedCores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

void RunOnThreads(size_t count, const std::function<void()>& work) {
  std::vector<std::thread> threads;
  try {
    while (threads.size() + 1 < count) threads.emplace_back(work);
  } catch (const std::system_error&) {
    // Those that did start share the work.
  }
  work();
  for (std::thread& thread : threads) thread.join();
}

void CopyOnThreads(char* destination, const char* source, int64_t bytes) {
  // A smaller share is copied in little more time than a thread takes to start.
  constexpr int64_t kLeastShare = 2 << 20, kPiece = 1 << 20, kMostThreads = 4;
  if (bytes < 2 * kLeastShare) {
    std::memcpy(destination, source, bytes);
    return;
  }
  std::atomic<int64_t> next{0};
  RunOnThreads(std::min<int64_t>({bytes / kLeastShare, kMostThreads, AllowedCores()}), [&] {
    for (int64_t done; (done = next.fetch_add(kPiece)) < bytes;)
      std::memcpy(destination + done, source + done, std::min(kPiece, bytes - done));
  });
}

}  // namespace tf_opencl::runtime
