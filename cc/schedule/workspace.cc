#include "cc/schedule/workspace.h"

#include <algorithm>

#include "cc/base/arithmetic.h"

namespace tf_opencl::compiler {
namespace {

// The lowest offset at which `next` meets none of `placed`, which is sorted by offset.
int64_t FindGap(const std::vector<const Temporary*>& placed, const Temporary& next) {
  int64_t offset = 0;
  for (const Temporary* other : placed) {
    if (other->last_launch < next.first_launch || next.last_launch < other->first_launch) continue;
    if (offset + next.bytes <= other->offset) break;
    offset = std::max(offset, RoundUp(other->offset + other->bytes, kTensorAlignment));
  }
  return offset;
}

}  // namespace

std::vector<int64_t> PackTemporaries(std::vector<Temporary>& temporaries, int64_t max_block) {
  std::vector<Temporary*> largest_first;
  for (Temporary& temporary : temporaries) largest_first.push_back(&temporary);
  std::stable_sort(largest_first.begin(), largest_first.end(),
                   [](auto* a, auto* b) { return a->bytes > b->bytes; });

  std::vector<int64_t> sizes;
  std::vector<std::vector<const Temporary*>> blocks;
  for (Temporary* next : largest_first) {
    for (next->block = 0; next->block < static_cast<int>(blocks.size()); ++next->block) {
      next->offset = FindGap(blocks[next->block], *next);
      if (next->offset + next->bytes <= std::max(max_block, sizes[next->block])) break;
    }
    if (next->block == static_cast<int>(blocks.size())) {
      blocks.emplace_back();
      sizes.push_back(0);
      next->offset = 0;
    }
    auto& placed = blocks[next->block];
    const auto by_offset = [](auto* a, auto* b) { return a->offset < b->offset; };
    placed.insert(std::upper_bound(placed.begin(), placed.end(), next, by_offset), next);
    sizes[next->block] = std::max(sizes[next->block], next->offset + next->bytes);
  }
  return sizes;
}

}  // namespace tf_opencl::compiler
