// TensorFlow's loops: which a cluster may take whole, and how their nodes lie.

#ifndef TF_OPENCL_CC_GRAPH_LOOPS_H_
#define TF_OPENCL_CC_GRAPH_LOOPS_H_

#include "cc/graph/dataflow.h"
#include "cc/graph/support.h"

namespace tf_opencl::graph {

// Whether the loop of this LoopCond is sure to end, and either its steps look so alike that they
// can be recorded as one, or they are few enough to unroll.
bool IsWorthRecording(const Dataflow& flow, const Support& support, int loop_condition);

// Whether the node's input, by its position, says how many steps a loop over tensor lists takes, or
// how long a list is. Such a loop is far slower in any other way, so each number is worth a plan,
// as each shape is.
bool IsNumberOfSteps(const Dataflow& flow, int id, int input);

// A loop's nodes in the graph's order, with each loop within it in one piece.
std::vector<int> WithInnerLoops(const Dataflow& flow, int frame);
// The same in the order in which one step runs them, for a loop without conditions.
std::vector<int> InLoopOrder(const Dataflow& flow, int frame);

// The same nodes. Where a loop computes on one device alone, what only hands its values on goes
// there too. TensorFlow leaves that with an argument on the CPU, and then runs the loop on both in
// step.
GraphDef GatherLoops(const Dataflow& flow, const std::string& device_type);

bool IsListOp(const NodeDef& node);
bool IsProduct(const NodeDef& node);

}  // namespace tf_opencl::graph

#endif  // TF_OPENCL_CC_GRAPH_LOOPS_H_
