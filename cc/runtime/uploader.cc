#include "cc/runtime/uploader.h"

#include <algorithm>

#include "cc/base/arithmetic.h"
#include "cc/runtime/context.h"
#include "cc/runtime/driver_quirks.h"
#include "cc/runtime/slab.h"
#include "cc/runtime/threads.h"

namespace tf_opencl::runtime {
namespace {

// Below this, a second command costs more than the overlap saves.
constexpr int64_t kOverlapBytes = 512 << 10;
// Below this, a second copy costs less than the wait for a mapping.
constexpr int64_t kMappedBytes = 256 << 10;
// Pieces start at multiples of this, which drivers copy fastest.
constexpr int64_t kPage = 4096;

}  // namespace

Uploader::Uploader(Context& context)
    : context_(context), maps_in_place_(MapsInPlace(context.info())), stages_(context) {}

// Queued writes may still read the stages.
Uploader::~Uploader() { context_.commands().Drain(); }

// It is all one command, since no kernel may be enqueued on a slab while that is mapped.
void Uploader::WriteInPlace(Buffer destination, const char* source, int64_t bytes) {
  const cl_mem slab = destination.slab->handle();
  context_.commands().Finish();
  context_.commands().Submit(
      {"clEnqueueMapBuffer", CommandKind::kUpload, "upload", bytes},
      [&](cl_command_queue queue, cl_event* event) {
        cl_int status = CL_SUCCESS;
        void* place =
            Cl().EnqueueMapBuffer(queue, slab, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION,
                                  destination.offset, bytes, 0, nullptr, nullptr, &status);
        if (status != CL_SUCCESS) return status;
        CopyOnThreads(static_cast<char*>(place), source, bytes);
        CL_CALL(EnqueueUnmapMemObject, queue, slab, place, 0, nullptr, event);
        return CL_SUCCESS;
      });
}

void Uploader::Write(Stage& stage, Buffer destination, const char* source, int64_t bytes) {
  const char* staged = stage.Append(source, bytes);
  context_.commands().Post({"clEnqueueWriteBuffer", CommandKind::kUpload, "upload", bytes},
                           [=](cl_command_queue queue, cl_event* event) {
                             return Cl().EnqueueWriteBuffer(queue, destination.slab->handle(),
                                                            CL_FALSE, destination.offset, bytes,
                                                            staged, 0, nullptr, event);
                           });
}

void Uploader::WriteAlongside(Stage& stage, Buffer destination, const char* source, int64_t bytes) {
  const cl_command_queue side_queue = context_.side_queue();
  const cl_mem landing = stage.landing()->handle();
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
  if (maps_in_place_ && bytes >= kMappedBytes &&
      (!context_.commands().MayBeComputing() || bytes > stages_.largest_stage())) {
    return WriteInPlace(destination, source, bytes);
  }
  // Equal pieces, so that they can use each other's stages.
  const int64_t step = RoundUp(CeilDiv(bytes, CeilDiv(bytes, stages_.largest_stage())), kPage);
  for (int64_t done = 0; done < bytes; done += step) {
    const int64_t piece = std::min(step, bytes - done);
    Stage& stage = stages_.StageFor(piece);
    if (piece >= kOverlapBytes && !context_.info().shares_host_memory && stage.landing()) {
      WriteAlongside(stage, destination + done, source + done, piece);
    } else {
      Write(stage, destination + done, source + done, piece);
    }
  }
}

}  // namespace tf_opencl::runtime
