// Sets up the routines of kernels/linalg/ and kernels/fft/.

#ifndef TF_OPENCL_CC_OPS_LINALG_ROUTINES_H_
#define TF_OPENCL_CC_OPS_LINALG_ROUTINES_H_

#include <cstdint>
#include <map>
#include <string>

#include "cc/ops/op_call.h"

namespace tf_opencl::ops {

using Macros = std::map<std::string, int64_t>;

// A routine with the macros that kernels/linalg/scalar.cl needs for `dtype`.
Routine ScalarRoutine(const std::string& file, const std::string& entry, DType dtype,
                      const Macros& macros = {});

// Gives each item a group of up to `lanes` work-items, and this much scratch.
void Cooperate(Routine& routine, int64_t lanes, int bytes_per_group, int bytes_per_lane = 0);
// The same with scratch for `count` sums of kernels/linalg/sums.cl, and `more_bytes`.
void CooperateOnSums(Routine& routine, int64_t lanes, int count, DType dtype, int more_bytes = 0);

// `routine` for `items`, with `more` behind its sizes.
Routine Step(Routine routine, int64_t items, const Dims& more);

// The power of two from `n` up, within bounds.
int64_t PowerOfTwoWithin(int64_t n, int64_t least, int64_t most);

// The most that kernels/linalg/panel.cl asks a group to keep in registers.
constexpr int64_t kHeldBytes = 128 << 10;

}  // namespace tf_opencl::ops

#endif  // TF_OPENCL_CC_OPS_LINALG_ROUTINES_H_
