// Slices whose offset changes from run to run, but whose size doesn't. One plan serves all offsets,
// so they can be part of a cluster.

#ifndef TF_OPENCL_CC_GRAPH_OFFSETS_H_
#define TF_OPENCL_CC_GRAPH_OFFSETS_H_

#include "cc/graph/dataflow.h"
#include "cc/graph/support.h"

namespace tf_opencl::graph {

// Whether all arithmetic that a cluster may do for this int32 tensor is on int32 and shapes.
bool IsCountedOnHost(const Dataflow& flow, const Support& support, Dataflow::Link tensor);

// Whether the node's input, by its position, is such an offset. The host checks its range, so it
// must also be one that the host can compute.
bool IsMereOffset(const Dataflow& flow, const Support& support, int id, int input);

}  // namespace tf_opencl::graph

#endif  // TF_OPENCL_CC_GRAPH_OFFSETS_H_
