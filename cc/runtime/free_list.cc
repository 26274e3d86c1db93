#include "cc/runtime/free_list.h"

namespace tf_opencl::runtime {

void FreeList::Insert(uintptr_t start, int64_t bytes) {
  by_start_.emplace(start, bytes);
  by_size_.emplace(bytes, start);
}

void FreeList::Add(uintptr_t start, int64_t bytes) {
  auto next = by_start_.lower_bound(start);
  if (next != by_start_.end() && next->first == start + bytes) {
    bytes += next->second;
    by_size_.erase({next->second, next->first});
    next = by_start_.erase(next);
  }
  if (next != by_start_.begin()) {
    const auto [previous_start, previous_bytes] = *--next;
    if (previous_start + previous_bytes == start) {
      TakeExactly(previous_start, previous_bytes);
      start = previous_start;
      bytes += previous_bytes;
    }
  }
  Insert(start, bytes);
}

std::optional<uintptr_t> FreeList::Take(int64_t bytes) {
  const auto best = by_size_.lower_bound({bytes, 0});
  if (best == by_size_.end()) return std::nullopt;
  const auto [size, start] = *best;
  by_size_.erase(best);
  by_start_.erase(start);
  if (size > bytes) Insert(start + bytes, size - bytes);
  return start;
}

bool FreeList::TakeExactly(uintptr_t start, int64_t bytes) {
  return by_size_.erase({bytes, start}) && by_start_.erase(start);
}

}  // namespace tf_opencl::runtime
