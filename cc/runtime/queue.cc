#include "cc/runtime/queue.h"

#include <algorithm>
#include <cstdlib>
#include <string>

#include "cc/runtime/context.h"
#include "cc/runtime/downloader.h"
#include "cc/runtime/kernel.h"
#include "cc/runtime/late_flag.h"
#include "cc/runtime/loop_watch.h"
#include "cc/runtime/slab.h"
#include "cc/runtime/uploader.h"

namespace tf_opencl::runtime {
namespace {

void CheckInside(Buffer buffer, int64_t bytes) {
  Ensure(buffer.slab && bytes > 0 && buffer.offset >= 0 &&
             buffer.offset + bytes <= buffer.slab->bytes(),
         "a transfer of ", bytes, " bytes would leave device memory");
}

std::string Repeat(std::string_view pattern, int64_t bytes) {
  std::string repeated;
  while (static_cast<int64_t>(repeated.size()) < bytes) repeated += pattern;
  return repeated;
}

}  // namespace

struct Queue::State {
  explicit State(Context& context)
      : context(context),
        commands(context.commands()),
        uploader(context),
        downloader(context),
        loop_watch(context) {}

  // TensorFlow synchronises around each download. Only the first of these has work to wait for.
  void CountWait() {
    const int64_t launches = context.totals().launches;
    if (awaited_launches.exchange(launches) != launches) ++context.totals().waits;
  }

  Context& context;
  CommandStream& commands;
  Uploader uploader;
  Downloader downloader;
  FlagStages flag_stages;
  LoopWatch loop_watch;
  std::atomic<int64_t> awaited_launches{0};
};

Queue::Queue(Context& context) : state_(std::make_unique<State>(context)) {}
Queue::~Queue() = default;

void Queue::parallel_for(Kernel& kernel, NdRange range, const std::vector<Argument>& arguments,
                         std::string_view label) {
  if (range.groups == 0) return;
  const auto launch = [&](const std::vector<Argument>& all) {
    state_->commands.Launch(kernel, range, all, label);
    ++state_->context.totals().launches;
  };
  if (!kernel.is_watched()) return launch(arguments);
  state_->loop_watch.Run(
      [&](const Slab* alarm) {
        std::vector<Argument> all = {alarm};
        all.insert(all.end(), arguments.begin(), arguments.end());
        launch(all);
      },
      label);
}

void Queue::Upload(Buffer destination, const void* source, int64_t bytes) {
  if (bytes == 0) return;
  CheckInside(destination, bytes);
  state_->uploader.Upload(destination, static_cast<const char*>(source), bytes);
  state_->context.totals().uploaded_bytes += bytes;
}

void Queue::Download(void* destination, Buffer source, int64_t bytes) {
  if (bytes == 0) return;
  CheckInside(source, bytes);
  state_->downloader.Download(static_cast<char*>(destination), source, bytes);
  state_->context.totals().downloaded_bytes += bytes;
  state_->CountWait();
}

std::unique_ptr<LateFlag> Queue::DownloadLater(Buffer source) {
  CheckInside(source, 1);
  ++state_->context.totals().downloaded_bytes;
  state_->CountWait();
  return std::make_unique<LateFlag>(state_->context, state_->flag_stages, source);
}

void Queue::Copy(Buffer destination, Buffer source, int64_t bytes) {
  if (bytes == 0 || (destination.slab == source.slab && destination.offset == source.offset))
    return;
  CheckInside(destination, bytes);
  CheckInside(source, bytes);
  Ensure(destination.slab != source.slab || std::abs(destination.offset - source.offset) >= bytes,
         "a copy would overwrite its source");
  state_->commands.Post({"clEnqueueCopyBuffer", CommandKind::kCopy, "copy", bytes},
                        [=](cl_command_queue queue, cl_event* event) {
                          return Cl().EnqueueCopyBuffer(
                              queue, source.slab->handle(), destination.slab->handle(),
                              source.offset, destination.offset, bytes, 0, nullptr, event);
                        });
  ++state_->context.totals().launches;
}

void Queue::Fill(Buffer destination, const void* pattern, int pattern_bytes, int64_t bytes) {
  if (bytes == 0) return;
  CheckInside(destination, bytes);
  const std::string_view unit(static_cast<const char*>(pattern), pattern_bytes);
  // OpenCL wants the offset and the size to be multiples of the pattern's, a power of two. Drivers
  // store one pattern at a time, so the widest that fits is the fastest.
  int width = 16;
  while ((destination.offset | bytes) % width != 0) width /= 2;
  if (width % pattern_bytes != 0) return Upload(destination, Repeat(unit, bytes).data(), bytes);
  const std::string wide = Repeat(unit, width);
  state_->commands.Post({"clEnqueueFillBuffer", CommandKind::kFill, "fill", bytes},
                        [=](cl_command_queue queue, cl_event* event) {
                          return Cl().EnqueueFillBuffer(queue, destination.slab->handle(),
                                                        wide.data(), width, destination.offset,
                                                        bytes, 0, nullptr, event);
                        });
  ++state_->context.totals().launches;
}

void Queue::Flush() { state_->commands.Flush(); }

void Queue::Wait() {
  state_->commands.Finish();
  state_->CountWait();
}

size_t Queue::BeginTrace() { return state_->commands.BeginTrace(); }
std::vector<TraceEvent> Queue::EndTrace(size_t mark) { return state_->commands.EndTrace(mark); }

}  // namespace tf_opencl::runtime
