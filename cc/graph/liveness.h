// Which nodes run together. A node on a branch that isn't taken is dead, and one in a loop runs
// for each iteration; a cluster runs or doesn't as a whole.

#ifndef TF_OPENCL_CC_GRAPH_LIVENESS_H_
#define TF_OPENCL_CC_GRAPH_LIVENESS_H_

#include <vector>

#include "cc/graph/dataflow.h"

namespace tf_opencl::graph {

// A number for each node. Nodes with the same number are in one frame, and are dead at the same
// times. The loops that are marked in `unrolled` count as plain nodes.
std::vector<int> LivenessClasses(const Dataflow& flow, const std::vector<bool>& unrolled);

}  // namespace tf_opencl::graph

#endif  // TF_OPENCL_CC_GRAPH_LIVENESS_H_
