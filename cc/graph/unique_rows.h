// Optimizers of TensorFlow 1 and Keras 2 pass a sparse gradient through Unique, whose count the
// host would have to wait for, and make new plans for. Where nothing can tell, Unique is made to
// keep its input's length instead. The surplus indices are -1, which the updates then ignore.

#ifndef TF_OPENCL_CC_GRAPH_UNIQUE_ROWS_H_
#define TF_OPENCL_CC_GRAPH_UNIQUE_ROWS_H_

#include <functional>
#include <optional>

#include "cc/graph/clustering.h"

namespace tf_opencl::graph {

// Marks a node that is to run as its op's padded form.
inline constexpr char kPaddedAttribute[] = "_opencl_padded";

// A tensor's rank, if it is known before the graph runs.
using RankOf = std::function<std::optional<int>(const Edge&)>;

void PadUniques(GraphDef& graph, const ClusterOptions& options, const RankOf& rank_of);

}  // namespace tf_opencl::graph

#endif  // TF_OPENCL_CC_GRAPH_UNIQUE_ROWS_H_
