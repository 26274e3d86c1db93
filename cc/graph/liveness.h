// Which nodes run together. A node on a branch that isn't taken is dead, and one in a loop runs
// for each iteration; a cluster runs or doesn't as a whole.

#ifndef TF_OPENCL_CC_GRAPH_LIVENESS_H_
#define TF_OPENCL_CC_GRAPH_LIVENESS_H_

#include <map>
#include <set>
#include <vector>

#include "cc/graph/dataflow.h"

namespace tf_opencl::graph {

// Control flow that a cluster takes whole, and whose nodes therefore count as plain ones.
struct AbsorbedFlow {
  std::vector<bool> loops;  // By frame.
  std::set<Dataflow::Link> predicates;
};

// A number for each node. Nodes with the same number are in one frame, and are dead at the same
// times.
std::vector<int> LivenessClasses(const Dataflow& flow, const AbsorbedFlow& absorbed);

// For the predicate of each two-way condition: its Switch nodes, its branches and its Merge nodes.
std::map<Dataflow::Link, std::vector<int>> FindConditionals(const Dataflow& flow);

}  // namespace tf_opencl::graph

#endif  // TF_OPENCL_CC_GRAPH_LIVENESS_H_
