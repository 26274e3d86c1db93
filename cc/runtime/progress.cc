#include "cc/runtime/progress.h"

#include <unistd.h>

namespace tf_opencl::runtime {
namespace {

constexpr char kWipeLine[] = "\r\033[K";

}  // namespace

Progress::Progress(const char* activity, size_t total, std::FILE* stream,
                   std::chrono::milliseconds patience)
    : activity_(activity),
      total_(total),
      stream_(stream),
      first_showing_(std::chrono::steady_clock::now() + patience) {}

Progress::~Progress() {
  if (shown_) std::fputs(kWipeLine, stream_);
}

void Progress::Advance() {
  std::lock_guard lock(mutex_);
  if (++done_ == total_ || std::chrono::steady_clock::now() < first_showing_) return;
  if (!isatty(fileno(stream_))) return;
  std::fprintf(stream_, "%stf_opencl: %s, %zu of %zu", kWipeLine, activity_, done_, total_);
  shown_ = true;
}

}  // namespace tf_opencl::runtime
