#include "cc/runtime/staging.h"

#include <algorithm>
#include <utility>

#include "cc/base/arithmetic.h"
#include "cc/runtime/context.h"
#include "cc/runtime/threads.h"

namespace tf_opencl::runtime {
namespace {

constexpr int64_t kCacheLine = 64;
// Every stage is a multiple of this.
constexpr int64_t kUnit = 4 << 20;
// Without this limit in turns, loading a data set once would leave a few huge stages for good.
constexpr int64_t kPatience = 128;

int64_t TotalCapacity(const std::list<Stage>& stages) {
  int64_t total = 0;
  for (const Stage& stage : stages) total += stage.capacity();
  return total;
}

}  // namespace

Stage::Stage(Context& context, int64_t capacity) : context_(context), capacity_(capacity) {
  try {
    if (!context.info().is_cpu) Pin();
  } catch (const Error&) {
    // Drivers ration pinned memory. Doing without only costs speed.
  }
  if (pinned_) return;
  pageable_.reset(new char[capacity]);
  data_ = pageable_.get();
}

Stage::~Stage() {
  if (pinned_) Cl().EnqueueUnmapMemObject(queue_, pinned_.get(), data_, 0, nullptr, nullptr);
  if (queue_) Cl().Finish(queue_);
}

void Stage::Pin() {
  queue_ = context_.side_queue();
  Owned<cl_mem> memory = CL_CREATE(CreateBuffer, context_.handle(),
                                   CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, capacity_, nullptr);
  cl_int status = CL_SUCCESS;
  data_ = static_cast<char*>(Cl().EnqueueMapBuffer(queue_, memory.get(), CL_TRUE,
                                                   CL_MAP_READ | CL_MAP_WRITE, 0, capacity_, 0,
                                                   nullptr, nullptr, &status));
  Check(status, "clEnqueueMapBuffer");
  pinned_ = std::move(memory);
}

const char* Stage::Append(const char* source, int64_t bytes) {
  char* place = data_ + used_;
  used_ += RoundUp(bytes, kCacheLine);
  CopyOnThreads(place, source, bytes);
  return place;
}

void Stage::Clear() {
  used_ = 0;
  last_use = nullptr;
}

const Slab* Stage::landing() {
  try {
    if (!landing_) landing_.emplace(context_, capacity_);
    return &*landing_;
  } catch (const Error&) {
    return nullptr;
  }
}

StagePool::StagePool(Context& context)
    : context_(context),
      limit_(2 * kUnit * std::clamp<int64_t>(context.info().global_memory / 128 / kUnit, 2, 32)) {}

Stage& StagePool::StageFor(int64_t bytes) {
  if (!busy_.empty() && busy_.back().HasRoomFor(bytes)) return busy_.back();
  CloseNewest();
  while (!busy_.empty() && context_.commands().IsComplete(busy_.front().last_use)) FreeOldest();
  const int64_t capacity = RoundUp(bytes, kUnit);
  ++turn_;
  while (!Open(capacity)) {
    context_.commands().Await(busy_.front().last_use);
    FreeOldest();
  }
  Stage& stage = busy_.back();
  if (stage.capacity() <= 2 * capacity) stage.needed_at = turn_;
  return stage;
}

void StagePool::CloseNewest() {
  if (busy_.empty()) return;
  if (!busy_.back().last_use) busy_.back().last_use = context_.commands().Mark();
  context_.commands().Flush();
}

void StagePool::FreeOldest() {
  Stage& stage = busy_.front();
  stage.Clear();
  const auto is_larger = [&](const Stage& other) { return other.capacity() > stage.capacity(); };
  free_.splice(std::find_if(free_.begin(), free_.end(), is_larger), busy_, busy_.begin());
}

bool StagePool::Open(int64_t capacity) {
  free_.remove_if([&](const Stage& stage) {
    return stage.capacity() > 2 * capacity && turn_ - stage.needed_at > kPatience;
  });
  const auto fit = std::find_if(free_.begin(), free_.end(),
                                [&](const Stage& stage) { return stage.capacity() >= capacity; });
  if (fit != free_.end()) {
    busy_.splice(busy_.end(), free_, fit);
    return true;
  }
  const int64_t spare = limit_ - TotalCapacity(busy_) - capacity;
  if (spare < 0) return false;
  while (TotalCapacity(free_) > spare) free_.pop_back();
  busy_.emplace_back(context_, capacity);
  return true;
}

}  // namespace tf_opencl::runtime
