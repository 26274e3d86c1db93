// Replaces each largest run of supported nodes with one op that carries them.

#ifndef TF_OPENCL_CC_GRAPH_CLUSTERING_H_
#define TF_OPENCL_CC_GRAPH_CLUSTERING_H_

#include <set>
#include <string>
#include <string_view>

#include "cc/graph/op_def.h"
#include "cc/ops/registry.h"

namespace tf_opencl::graph {

struct ClusterOptions {
  const OpDefs& definitions;
  std::string device_type;
  ops::TypeSet available;
  // Nodes that are fed, fetched or run for their effect. Their names remain.
  std::set<std::string> preserved;
};

// The nodes must have been placed.
GraphDef Cluster(const GraphDef& graph, const ClusterOptions& options);

}  // namespace tf_opencl::graph

#endif  // TF_OPENCL_CC_GRAPH_CLUSTERING_H_
