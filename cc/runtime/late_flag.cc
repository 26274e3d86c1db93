#include "cc/runtime/late_flag.h"

#include <utility>

#include "cc/runtime/context.h"

namespace tf_opencl::runtime {

LateFlag::LateFlag(Context& context, FlagStages& stages, Buffer source)
    : context_(context), stages_(stages) {
  constexpr int64_t kPage = 4096;
  if (const std::lock_guard lock(stages.mutex); !stages.free.empty()) {
    stage_ = std::move(stages.free.back());
    stages.free.pop_back();
  }
  if (!stage_) stage_ = std::make_unique<Stage>(context, kPage);
  const auto read = [source, target = stage_->data()](cl_command_queue queue, cl_event* event) {
    return Cl().EnqueueReadBuffer(queue, source.slab->handle(), CL_FALSE, source.offset, 1, target,
                                  0, nullptr, event);
  };
  try {
    arrival_ = context.commands().PostForEvent(
        {"clEnqueueReadBuffer", CommandKind::kDownload, "download", 1, /*needs_event=*/true}, read);
    context.commands().Flush();
  } catch (const Error&) {
    context.commands().Drain();  // The read may be pending, and its target is about to go.
    throw;
  }
}

LateFlag::~LateFlag() {
  if (!has_arrived_) context_.commands().Drain();
  const std::lock_guard lock(stages_.mutex);
  stages_.free.push_back(std::move(stage_));
}

bool LateFlag::Get() {
  CommandStream& commands = context_.commands();
  if (!has_arrived_) commands.Await(commands.Collect(arrival_));
  has_arrived_ = true;
  return *stage_->data() != 0;
}

}  // namespace tf_opencl::runtime
