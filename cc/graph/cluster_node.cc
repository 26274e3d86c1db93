#include "cc/graph/cluster_node.h"

#include <atomic>

#include "cc/base/strings.h"
#include "cc/graph/unique_rows.h"

namespace tf_opencl::graph {

// A Session optimises a graph for each set of feeds and fetches, but keeps one stateful kernel for
// each name. So no two carriers of a process have the same.
NodeDef NewCarrier(const char* op, const std::string& device, const Dataflow& flow) {
  static std::atomic<int64_t> serial = 0;
  NodeDef node{{}, op, device, {}, {}, {}};
  do {
    node.name = StrCat("opencl_cluster_", serial++);
  } while (flow.HasNode(node.name));
  return node;
}

NodeDef Stripped(const NodeDef& original) {
  NodeDef node{original.name, original.op, {}, {}, {}, {}};
  for (const auto& attribute : original.attributes) {
    if (!StartsWith(attribute.first, "_") || attribute.first == kPaddedAttribute)
      node.attributes.insert(attribute);
  }
  return node;
}

NodeDef Remnant(const NodeDef& original, const std::string& carrier) {
  return {original.name, "NoOp", original.device, {{carrier, Edge::kControl}}, {}, {}};
}

}  // namespace tf_opencl::graph
