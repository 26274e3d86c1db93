#include "cc/runtime/downloader.h"

#include <cstring>

#include "cc/runtime/context.h"

namespace tf_opencl::runtime {
namespace {

// Beyond this, the second copy costs what the first has saved.
constexpr int64_t kStageBytes = 1 << 20;

}  // namespace

// A blocking read would keep other threads from enqueueing until the device has caught up.
void Downloader::Read(char* destination, Buffer source, int64_t bytes) {
  CommandStream& commands = context_.commands();
  const auto read = [&](cl_command_queue queue, cl_event* event) {
    return Cl().EnqueueReadBuffer(queue, source.slab->handle(), CL_FALSE, source.offset, bytes,
                                  destination, 0, nullptr, event);
  };
  try {
    commands.AwaitAll([&] {
      return commands.Submit(
          {"clEnqueueReadBuffer", CommandKind::kDownload, "download", bytes, /*needs_event=*/true},
          read);
    });
  } catch (const Error&) {
    commands.Drain();  // The read may be pending, and the caller is about to free its target.
    throw;
  }
}

void Downloader::Download(char* destination, Buffer source, int64_t bytes) {
  context_.CheckUsable();
  std::unique_lock lock(mutex_, std::defer_lock);
  if (bytes > kStageBytes || context_.info().shares_host_memory || !lock.try_lock())
    return Read(destination, source, bytes);
  if (!stage_) stage_.emplace(context_, kStageBytes);
  Read(stage_->data(), source, bytes);
  std::memcpy(destination, stage_->data(), bytes);
}

}  // namespace tf_opencl::runtime
