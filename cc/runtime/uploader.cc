#include "cc/runtime/uploader.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "cc/runtime/context.h"
#include "cc/runtime/slab.h"

namespace tf_opencl::runtime {
namespace {

constexpr int64_t kStageBytes = 4 << 20;
// Below this, a second command costs more than the overlap saves.
constexpr int64_t kOverlapBytes = 512 << 10;
constexpr int64_t kCacheLine = 64;

}  // namespace

class Uploader::Stage {
 public:
  explicit Stage(Context& context) {
    if (context.info().is_cpu) {
      pageable_.reset(new char[kStageBytes]);
      data_ = pageable_.get();
      return;
    }
    queue_ = context.side_queue();
    pinned_ = CL_CREATE(CreateBuffer, context.handle(), CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR,
                        kStageBytes, nullptr);
    cl_int status = CL_SUCCESS;
    data_ = static_cast<char*>(Cl().EnqueueMapBuffer(queue_, pinned_.get(), CL_TRUE,
                                                     CL_MAP_READ | CL_MAP_WRITE, 0, kStageBytes, 0,
                                                     nullptr, nullptr, &status));
    Check(status, "clEnqueueMapBuffer");
  }

  ~Stage() {
    if (!pinned_) return;
    Cl().EnqueueUnmapMemObject(queue_, pinned_.get(), data_, 0, nullptr, nullptr);
    Cl().Finish(queue_);
  }

  bool HasRoomFor(int64_t bytes) const { return !last_use && used_ + bytes <= kStageBytes; }

  const char* Append(const char* source, int64_t bytes) {
    char* place = data_ + used_;
    used_ += (bytes + kCacheLine - 1) / kCacheLine * kCacheLine;
    std::memcpy(place, source, bytes);
    return place;
  }

  void Clear() {
    used_ = 0;
    last_use = nullptr;
  }

  // Once set, the stage takes no more data. It is free again when this event has completed.
  SharedEvent last_use;
  std::optional<Slab> landing;

 private:
  std::unique_ptr<char[]> pageable_;
  cl_command_queue queue_ = nullptr;
  Owned<cl_mem> pinned_;
  char* data_;
  int64_t used_ = 0;
};

Uploader::Uploader(Context& context)
    : context_(context),
      max_stages_(std::clamp<int64_t>(context.info().global_memory / 64 / kStageBytes, 4, 64)) {}

// Queued writes may still read the stages.
Uploader::~Uploader() { context_.commands().Drain(); }

Uploader::Stage& Uploader::StageFor(int64_t bytes) {
  CommandStream& commands = context_.commands();
  if (!stages_.empty()) {
    Stage& newest = *stages_.back();
    if (newest.HasRoomFor(bytes)) return newest;
    if (!newest.last_use) newest.last_use = commands.Mark();
    commands.Flush();
    if (stages_.size() == max_stages_ || commands.IsComplete(stages_.front()->last_use)) {
      commands.Await(stages_.front()->last_use);
      std::rotate(stages_.begin(), stages_.begin() + 1, stages_.end());
      stages_.back()->Clear();
      return *stages_.back();
    }
  }
  return *stages_.emplace_back(std::make_unique<Stage>(context_));
}

void Uploader::Write(Buffer destination, const char* source, int64_t bytes) {
  const char* staged = StageFor(bytes).Append(source, bytes);
  context_.commands().Submit({"clEnqueueWriteBuffer", CommandKind::kUpload, "upload", bytes},
                             [&](cl_command_queue queue, cl_event* event) {
                               return Cl().EnqueueWriteBuffer(queue, destination.slab->handle(),
                                                              CL_FALSE, destination.offset, bytes,
                                                              staged, 0, nullptr, event);
                             });
}

void Uploader::WriteAlongside(Buffer destination, const char* source, int64_t bytes) {
  Stage& stage = StageFor(bytes);
  if (!stage.landing) {
    try {
      stage.landing.emplace(context_, kStageBytes);
    } catch (const Error&) {
      return Write(destination, source, bytes);  // A full device only costs the overlap.
    }
  }
  const cl_command_queue side_queue = context_.side_queue();
  const cl_mem landing = stage.landing->handle();
  cl_event landed = nullptr;
  CL_CALL(EnqueueWriteBuffer, side_queue, landing, CL_FALSE, 0, bytes, stage.Append(source, bytes),
          0, nullptr, &landed);
  stage.last_use = Owned<cl_event>(landed);
  CL_CALL(Flush, side_queue);
  stage.last_use = context_.commands().Submit(
      {"clEnqueueCopyBuffer", CommandKind::kUpload, "upload", bytes, /*needs_event=*/true},
      [&](cl_command_queue queue, cl_event* event) {
        return Cl().EnqueueCopyBuffer(queue, landing, destination.slab->handle(), 0,
                                      destination.offset, bytes, 1, &landed, event);
      });
}

void Uploader::Upload(Buffer destination, const char* source, int64_t bytes) {
  context_.CheckUsable();
  std::lock_guard lock(mutex_);
  for (int64_t done = 0; done < bytes; done += kStageBytes) {
    const int64_t piece = std::min(kStageBytes, bytes - done);
    if (piece >= kOverlapBytes && !context_.info().shares_host_memory) {
      WriteAlongside(destination + done, source + done, piece);
    } else {
      Write(destination + done, source + done, piece);
    }
  }
}

}  // namespace tf_opencl::runtime
