// Divides the selected nodes into clusters.

#ifndef TF_OPENCL_CC_GRAPH_PARTITION_H_
#define TF_OPENCL_CC_GRAPH_PARTITION_H_

#include <vector>

#include "cc/graph/support.h"

namespace tf_opencl::graph {

// Each cluster's nodes, in the order that Subgraph asks for. Contracting them makes no cycle.
std::vector<std::vector<int>> Partition(const Dataflow& flow, const Support& support);

}  // namespace tf_opencl::graph

#endif  // TF_OPENCL_CC_GRAPH_PARTITION_H_
