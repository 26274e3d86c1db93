// Loops whose steps can't be counted beforehand, such as one that generates tokens until it meets
// the last. If a step is all one cluster, a single op repeats that, without returning to
// TensorFlow.

#ifndef TF_OPENCL_CC_GRAPH_STEPPING_H_
#define TF_OPENCL_CC_GRAPH_STEPPING_H_

#include <vector>

#include "cc/graph/clustering.h"
#include "cc/graph/dataflow.h"
#include "cc/graph/subgraph.h"

namespace tf_opencl::graph {

// It has a cluster's lists. The values that change come first among the inputs on the device and on
// the host, and their last values are the outputs. Its two bodies take the same inputs.
inline constexpr char kLoopOp[] = "_OpenclLoop";
inline constexpr char kConditionAttribute[] = "condition";

struct SteppedLoop {
  static SteppedLoop Of(const NodeDef& node, const OpDefs& definitions);

  Subgraph condition;        // Gives a bool on the host.
  Subgraph step;             // Gives the next values, and then the condition for those.
  std::vector<int> carried;  // The input that each of these values replaces.
};

// Replaces each such loop with the op.
GraphDef StepLoops(const Dataflow& flow, const ClusterOptions& options);

}  // namespace tf_opencl::graph

#endif  // TF_OPENCL_CC_GRAPH_STEPPING_H_
