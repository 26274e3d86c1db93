// Puts kernels in order, and lets those with the same body share a launch.

#ifndef TF_OPENCL_CC_SCHEDULE_ORDER_H_
#define TF_OPENCL_CC_SCHEDULE_ORDER_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "cc/schedule/group.h"

namespace tf_opencl::compiler {

struct TensorUse {
  Home home;
  int64_t bytes;
  bool written;
};

constexpr size_t kMaxBatch = 4096;

// What order and memory need to know of a group's kernel.
struct Footprint {
  std::vector<TensorUse> tensors;
  int body;  // The same for kernels with the same code.
  size_t most_in_batch;
};
// One for each group. It is empty if the group has nothing to do.
using Footprints = std::vector<std::optional<Footprint>>;

// The groups that one launch runs.
using Batch = std::vector<int>;

std::vector<Batch> Order(const std::vector<Group>& groups, const Footprints& kernels);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_SCHEDULE_ORDER_H_
