// The size of a tile in local memory, as kernels/blocks/layout.cl lays it out.

#ifndef TF_OPENCL_CC_SCHEDULE_STACK_H_
#define TF_OPENCL_CC_SCHEDULE_STACK_H_

#include <cstdint>

#include "cc/base/arithmetic.h"

namespace tf_opencl::compiler {

constexpr int64_t StackBytes(int rows, int chunk, int depth) {
  const int gaps = chunk == 4 ? rows / 16 * 4 : rows / 8 * 8;
  return 2 * (depth / chunk) * (RoundUp(rows * chunk + gaps - 2 * chunk, 4 * chunk) + 2 * chunk);
}

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_SCHEDULE_STACK_H_
