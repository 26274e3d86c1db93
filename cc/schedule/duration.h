// Keeps launches short. A desktop's watchdog resets a GPU that spends too long on one submission.

#ifndef TF_OPENCL_CC_SCHEDULE_DURATION_H_
#define TF_OPENCL_CC_SCHEDULE_DURATION_H_

#include <cstdint>

#include "cc/schedule/group.h"
#include "cc/target/target.h"

namespace tf_opencl::compiler {

// How many of a kernel's `groups` work-groups the target gets through, at its slowest, in half of
// its time limit. The kernel moves `bytes` in all. Work-groups never wait for each other, so
// launching them a piece at a time changes no result.
int64_t GroupsInPiece(const FusedGraph& graph, const Group& group, int64_t groups, int64_t bytes,
                      const Target& target);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_SCHEDULE_DURATION_H_
