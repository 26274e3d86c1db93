#include "cc/schedule/reduce_layout.h"

#include <algorithm>

#include "cc/base/arithmetic.h"
#include "cc/schedule/index.h"

namespace tf_opencl::compiler {
namespace {

constexpr int64_t kMaxSerialSteps = 512;
// Neighbouring work-items whose vectors make up a line of the cache.
constexpr int kMinRun = 8;

int PowerOfTwoUpTo(int64_t wanted, int64_t limit) {
  return static_cast<int>(std::min(NextPowerOfTwo(wanted), limit));
}

// A small tensor is in the cache, and its time is that of the longest wait. Narrower work-groups
// then reach more cores, and have fewer steps each.
int LeastRun(const ir::ReduceNode& reduce, const ReduceLayout& layout, const Target& target) {
  constexpr int64_t kSmall = 1 << 21;
  constexpr int kFloatsInSector = 8, kMostOwnSteps = 16, kShortestRun = 2;
  const int64_t size = reduce.outer * reduce.length * reduce.inner;
  // A longer one does better in parts.
  if (size > kSmall || layout.steps * kShortestRun > kMostOwnSteps * target.group_size)
    return kMinRun;
  const int shortest = size <= kTinyReduction ? kShortestRun : kFloatsInSector / layout.lanes;
  int run = kMinRun;
  while (run > shortest && 2 * layout.cells / run <= target.chip.cores &&
         layout.steps * run >= kMaxHeldSteps * target.group_size) {
    run /= 2;
  }
  return run;
}

}  // namespace

ReduceLayout LayOut(const ir::ReduceNode& reduce, int lanes, bool has_passes,
                    const Target& target) {
  const bool along_rows = reduce.inner == 1;
  const int64_t columns = along_rows ? 1 : reduce.inner / lanes;
  const int64_t steps = CeilDiv(along_rows ? reduce.length / lanes : reduce.length, reduce.parts);
  ReduceLayout layout{lanes, reduce.outer * reduce.parts * columns, steps, 1, 1};
  if (!target.is_gpu() || reduce.is_window) return layout;

  const int min_width =
      PowerOfTwoUpTo(columns, std::min(LeastRun(reduce, layout, target), target.group_size));
  int64_t team = std::max<int64_t>(CeilDiv(target.parallelism, layout.cells), kMinRun / min_width);
  if (has_passes || along_rows) team = std::max(team, CeilDiv(steps, kMaxHeldSteps));
  // Each work-item gets two steps at least, as a step costs less than a round between work-items.
  layout.team = PowerOfTwoUpTo(std::min(team, CeilDiv(steps, 2)), target.group_size / min_width);
  layout.width =
      PowerOfTwoUpTo(columns, std::min(target.family->lanes, target.group_size / layout.team));
  return layout;
}

int64_t ChooseParts(const ir::ReduceNode& reduce, const Target& target) {
  constexpr int64_t kMinSteps = 8;
  if (reduce.is_window) return 1;
  // A core gets through so few rows in less time than a second launch takes. It then also adds them
  // in the order of TensorFlow's own kernel, and rounds as that does.
  constexpr int64_t kFewElements = 1 << 14;
  if (!target.is_gpu() && reduce.inner > 1 && reduce.length * reduce.inner <= kFewElements)
    return 1;
  const int lanes = (reduce.inner == 1 ? reduce.length : reduce.inner) % 4 == 0 ? 4 : 1;
  const ReduceLayout whole = LayOut(reduce, lanes, false, target);
  const int64_t serial = CeilDiv(whole.steps, whole.team);
  int64_t parts = serial > kMaxSerialSteps ? CeilDiv(serial, kMaxSerialSteps / 4) : 1;
  const int64_t busy = whole.cells * whole.team;
  const int64_t launch_steps = target.family->costs.launch_steps;
  const bool leaves_room =
      2 * busy < target.parallelism || (busy < target.parallelism && serial > 2 * launch_steps);
  if (target.is_gpu() && serial > launch_steps && leaves_room) {
    // Twice over, since half types turn out to need only half of the work-items.
    parts = std::max(parts, std::min(2 * target.parallelism / busy, serial / kMinSteps));
  }
  // Equal parts waste nothing, and let a variance be taken in one pass.
  for (int64_t near = parts; parts > 1 && near < 2 * parts; ++near) {
    if ((reduce.inner == 1 ? whole.steps : reduce.length) % near == 0) return near;
  }
  return parts;
}

bool SpreadsResult(const ir::Nodes& views, const ir::ReduceNode& reduce) {
  // A kernel must be able to tell which of a cell's results is meant, unless there is only one.
  if (reduce.parts > 1 || (views.size() > 1 && reduce.inner > 1)) return false;
  IndexSpace space;
  const Index outer = space.Variable("outer", reduce.outer),
              inner = space.Variable("inner", reduce.inner);
  Index index =
      (outer * reduce.length + space.Variable("step", reduce.length)) * reduce.inner + inner;
  for (const ir::Node* view : views) {
    if (!view->As<ir::ViewNode>() || view->operands.size() > 1) return false;
    index = space.InSource(*view->As<ir::ViewNode>(), index).index;
  }
  return views.back()->operands[0]->size == reduce.outer * reduce.inner &&
         index.Key() == (outer * reduce.inner + inner).Key();
}

}  // namespace tf_opencl::compiler
