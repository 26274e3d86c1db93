// The ranks that TensorFlow's shape inference finds in a graph.

#ifndef TF_OPENCL_CC_PLUGIN_STATIC_RANKS_H_
#define TF_OPENCL_CC_PLUGIN_STATIC_RANKS_H_

#include "cc/graph/unique_rows.h"
#include "tensorflow/c/experimental/grappler/grappler.h"

namespace tf_opencl::plugin {

// Inference goes through the whole graph, so it waits for the first question.
graph::RankOf StaticRanks(const TF_GrapplerItem* item);

}  // namespace tf_opencl::plugin

#endif  // TF_OPENCL_CC_PLUGIN_STATIC_RANKS_H_
