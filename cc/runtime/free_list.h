// Best fit with coalescing, over ranges of addresses.

#ifndef TF_OPENCL_CC_RUNTIME_FREE_LIST_H_
#define TF_OPENCL_CC_RUNTIME_FREE_LIST_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>

namespace tf_opencl::runtime {

class FreeList {
 public:
  // Merges the range with those that it touches.
  void Add(uintptr_t start, int64_t bytes);
  // Takes from the start of the smallest range that is large enough.
  std::optional<uintptr_t> Take(int64_t bytes);
  // Takes this very range, if it is one of the list's.
  bool TakeExactly(uintptr_t start, int64_t bytes);
  int64_t largest() const { return by_size_.empty() ? 0 : by_size_.rbegin()->first; }

 private:
  void Insert(uintptr_t start, int64_t bytes);

  std::map<uintptr_t, int64_t> by_start_;
  std::set<std::pair<int64_t, uintptr_t>> by_size_;
};

}  // namespace tf_opencl::runtime

#endif  // TF_OPENCL_CC_RUNTIME_FREE_LIST_H_
