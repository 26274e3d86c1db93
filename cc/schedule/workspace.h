// Packs temporaries into a few blocks, so that those which never live together share memory.

#ifndef TF_OPENCL_CC_SCHEDULE_WORKSPACE_H_
#define TF_OPENCL_CC_SCHEDULE_WORKSPACE_H_

#include <cstdint>
#include <vector>

namespace tf_opencl::compiler {

// Tensors start at multiples of this many bytes, so that none shares a line of the cache.
constexpr int64_t kTensorAlignment = 256;

struct Temporary {
  int64_t bytes;
  int first_launch;
  int last_launch;
  // What PackTemporaries decides.
  int block = -1;
  int64_t offset = 0;
};

// Returns the size of each block. None exceeds `max_block`, unless one temporary alone does.
std::vector<int64_t> PackTemporaries(std::vector<Temporary>& temporaries, int64_t max_block);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_SCHEDULE_WORKSPACE_H_
