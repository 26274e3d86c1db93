// Which nodes, each taken by itself, a cluster could run.

#ifndef TF_OPENCL_CC_GRAPH_SUPPORT_H_
#define TF_OPENCL_CC_GRAPH_SUPPORT_H_

#include <optional>
#include <vector>

#include "cc/graph/clustering.h"
#include "cc/graph/dataflow.h"
#include "cc/graph/signature.h"

namespace tf_opencl::graph {

struct SupportedOp {
  const ops::OpSpec* spec;
  Signature signature;
};

struct Support {
  Support(const Dataflow& flow, const ClusterOptions& options);

  std::vector<std::optional<SupportedOp>> ops;
  // Small constants belong to no cluster, but are copied into each that reads them.
  std::vector<bool> is_free_constant;
};

bool IsPlacedOn(const std::string& device, const std::string& device_type);

// Whether the node is a constant such as the zeros that a cache starts from. TensorFlow would keep
// that for ever, and the loop would have to copy it; a cluster makes it anew.
bool StartsLargeLoopValue(const Dataflow& flow, int id);

}  // namespace tf_opencl::graph

#endif  // TF_OPENCL_CC_GRAPH_SUPPORT_H_
