// Bounds on the number of a loop's steps, proved from its counters.

#ifndef TF_OPENCL_CC_GRAPH_TRIP_COUNT_H_
#define TF_OPENCL_CC_GRAPH_TRIP_COUNT_H_

#include <cstdint>
#include <optional>

#include "cc/graph/dataflow.h"

namespace tf_opencl::graph {

// Whether the condition of this LoopCond is, or implies, "counter < limit", where the counter rises
// by a constant and the limit is the same in each step.
bool IsCounted(const Dataflow& flow, int loop_condition);

// Whether nothing but such counters, which start at constants, changes the condition from step to
// step. Whatever its limits are, the host can then count the steps once it has read those.
bool HangsOnCounters(const Dataflow& flow, int loop_condition);

// Whether each step hands on, unchanged, the value of this Merge of a loop.
bool PassesThrough(const Dataflow& flow, int merge);

// The most steps that the loop of this LoopCond can take. There is an answer if the condition is,
// or implies, "counter < limit". The counter must start at a constant and rise by a constant.
// The limit must be a constant or, as in a gradient, what another such loop has counted to.
std::optional<int64_t> MostSteps(const Dataflow& flow, int loop_condition);

}  // namespace tf_opencl::graph

#endif  // TF_OPENCL_CC_GRAPH_TRIP_COUNT_H_
