// Gives every tensor of a plan its place.

#ifndef TF_OPENCL_CC_SCHEDULE_MEMORY_LAYOUT_H_
#define TF_OPENCL_CC_SCHEDULE_MEMORY_LAYOUT_H_

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "cc/schedule/order.h"
#include "cc/target/target.h"

namespace tf_opencl::compiler {

// A place within one of a run's bindings. These are its inputs, its outputs, the constants, and the
// blocks of its workspace.
struct Location {
  int binding;
  int64_t offset = 0;
};

struct MemoryLayout {
  // Of an input that is in host memory.
  struct Upload {
    int input;
    Location destination;
    int64_t bytes;
  };

  std::string constants;
  std::vector<int64_t> blocks;
  std::vector<Upload> uploads;
};

using Locations = std::unordered_map<const ir::Node*, Location>;

// `outputs` are the homes of the outputs. Fills in `layout`.
Locations LayOutMemory(const Footprints& kernels, const std::vector<Batch>& batches, int num_inputs,
                       const ir::Nodes& outputs, const Target& target, MemoryLayout& layout);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_SCHEDULE_MEMORY_LAYOUT_H_
