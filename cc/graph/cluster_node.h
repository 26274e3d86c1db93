// The parts of a node that carries others: its name, its lists of tensors, and its body.

#ifndef TF_OPENCL_CC_GRAPH_CLUSTER_NODE_H_
#define TF_OPENCL_CC_GRAPH_CLUSTER_NODE_H_

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "cc/graph/dataflow.h"

namespace tf_opencl::graph {

// A node without inputs or attributes.
NodeDef NewCarrier(const char* op, const std::string& device, const Dataflow& flow);

// The node as it stands in a body, but without its inputs.
NodeDef Stripped(const NodeDef& original);

// Stands for a node that must keep its name, though `carrier` now runs it.
NodeDef Remnant(const NodeDef& original, const std::string& carrier);

// The lists of a cluster's inputs and outputs.
enum Residence { kDevice, kHost, kVariable };

// Tensors in lists that are numbered one after the other.
struct Boundary {
  void Add(Dataflow::Link tensor, ir::DType dtype, Residence residence) {
    auto& entry = tensors.try_emplace(tensor, Entry{dtype, residence, 0}).first->second;
    entry.residence = std::max(entry.residence, residence);
  }

  // Numbers the tensors, and notes each list's types in `node`.
  template <size_t kLists>
  std::vector<Dataflow::Link> Seal(const char* const (&attributes)[kLists], NodeDef& node) {
    std::vector<Dataflow::Link> order;
    for (size_t list = 0; list < kLists; ++list) {
      std::vector<ir::DType> types;
      for (auto& [tensor, entry] : tensors) {
        if (entry.residence != list) continue;
        entry.position = static_cast<int>(order.size());
        order.push_back(tensor);
        types.push_back(entry.dtype);
      }
      node.attributes[attributes[list]] = Attribute::OfTypes(types);
    }
    return order;
  }

  struct Entry {
    ir::DType dtype;
    Residence residence;
    int position;
  };
  std::map<Dataflow::Link, Entry> tensors;
};

}  // namespace tf_opencl::graph

#endif  // TF_OPENCL_CC_GRAPH_CLUSTER_NODE_H_
