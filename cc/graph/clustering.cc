#include "cc/graph/clustering.h"

#include <algorithm>
#include <utility>

#include "cc/graph/cluster_node.h"
#include "cc/graph/loops.h"
#include "cc/graph/partition.h"
#include "cc/graph/stepping.h"

namespace tf_opencl::graph {
namespace {

using ir::DType;
using Link = Dataflow::Link;

class Rewriter {
 public:
  Rewriter(const Dataflow& flow, const ClusterOptions& options)
      : options_(options), flow_(flow), support_(flow_, options), owners_(flow_.size(), kOutside) {
    for (std::vector<int>& members : Partition(flow_, support_)) {
      for (int id : members) owners_[id] = static_cast<int>(clusters_.size());
      Built& cluster = clusters_.emplace_back();
      cluster.node = NewCarrier(kClusterOp, flow_.node(members[0]).device, flow_);
      cluster.members = std::move(members);
    }
  }

  std::vector<NodeDef> Run() {
    for (Built& cluster : clusters_) FindOutputs(cluster);
    std::vector<NodeDef> nodes;
    for (Built& cluster : clusters_) nodes.push_back(Finish(cluster));
    for (int id = 0; id < flow_.size(); ++id) {
      const NodeDef& node = flow_.node(id);
      if (owners_[id] == kOutside) {
        if (!IsUsedUp(id)) Connect(nodes.emplace_back(node), flow_.inputs(id));
      } else if (options_.preserved.count(node.name)) {
        nodes.push_back(Remnant(node, clusters_[owners_[id]].node.name));
      }
    }
    return nodes;
  }

 private:
  static constexpr int kOutside = -1;

  struct Built {
    std::vector<int> members;
    NodeDef node;
    Boundary outputs;
    std::vector<Link> results;
  };

  // A constant that only clusters read, each of which has its own copy.
  bool IsUsedUp(int id) const {
    const auto& consumers = flow_.consumers(id);
    return support_.is_free_constant[id] && !consumers.empty() &&
           std::all_of(consumers.begin(), consumers.end(),
                       [&](const Link& to) { return owners_[to.node] != kOutside; });
  }

  DType TypeOf(Link tensor) const {
    return support_.ops[tensor.node]->signature.outputs.at(tensor.index).dtype;
  }

  bool LivesOnHost(Link tensor, DType dtype) const {
    if (dtype != DType::kInt32) return false;
    const ops::OpSpec* maker = SpecFor(flow_.node(tensor.node));
    return !maker || !maker->keeps_results;
  }

  // An argument on the CPU that only this cluster reads. The cluster can upload it at once, where
  // TensorFlow's copy would end on another thread.
  bool IsBatchOf(int cluster, int id, DType dtype) const {
    const auto& consumers = flow_.consumers(id);
    return flow_.Is(id, "_Arg") && ir::IsNumeric(dtype) &&
           flow_.node(id).device.find("/device:CPU:") != std::string::npos &&
           std::all_of(consumers.begin(), consumers.end(),
                       [&](const Link& to) { return owners_[to.node] == cluster; });
  }

  // Whether TensorFlow would take the tensor to the host for this consumer.
  bool IsPredicate(const Link& consumer) const {
    const std::string& op = flow_.node(consumer.node).op;
    return (op == "Switch" && consumer.index == 1) || op == "LoopCond" || op == "Assert";
  }

  void FindOutputs(Built& cluster) {
    for (int id : cluster.members) {
      for (const Link& consumer : flow_.consumers(id)) {
        if (consumer.is_control() || owners_[consumer.node] == owners_[id]) continue;
        const Link tensor = flow_.inputs(consumer.node)[consumer.index];
        const DType dtype = TypeOf(tensor);
        if (dtype == DType::kResource) continue;
        const bool on_host =
            LivesOnHost(tensor, dtype) || (dtype == DType::kBool && IsPredicate(consumer));
        cluster.outputs.Add(tensor, dtype, on_host ? kHost : kDevice);
      }
    }
    cluster.results = cluster.outputs.Seal(kClusterOutputTypes, cluster.node);
  }

  // Sets the inputs of a node that is in the new graph.
  void Connect(NodeDef& node, const std::vector<Link>& inputs) const {
    node.inputs.clear();
    std::set<std::string> controls;
    for (Link input : inputs) {
      // A handle that went through a recorded loop is taken from where it went in.
      while (!input.is_control() && owners_[input.node] != kOutside &&
             TypeOf(input) == DType::kResource) {
        controls.insert(clusters_[owners_[input.node]].node.name);
        const auto& sources = flow_.inputs(input.node);
        input = sources[flow_.IsBackEdge(sources[0])];
      }
      const Built* cluster =
          owners_[input.node] == kOutside ? nullptr : &clusters_[owners_[input.node]];
      const std::string& name = cluster ? cluster->node.name : flow_.node(input.node).name;
      if (input.is_control()) {
        controls.insert(name);
      } else {
        node.inputs.push_back(
            {name, cluster ? cluster->outputs.tensors.at(input).position : input.index});
      }
    }
    for (const std::string& name : controls) node.inputs.push_back({name, Edge::kControl});
    // Placement is over, and the node that this names may be gone.
    node.attributes.erase("_class");
  }

  NodeDef Finish(const Built& cluster) const {
    const int own = owners_[cluster.members[0]];
    Boundary boundary;
    std::set<int> constants;
    std::vector<Link> controls;
    for (int id : cluster.members) {
      for (size_t i = 0; i < flow_.inputs(id).size(); ++i) {
        const Link input = flow_.inputs(id)[i];
        if (owners_[input.node] == own) continue;
        if (support_.is_free_constant[input.node]) {
          constants.insert(input.node);
        } else if (input.is_control()) {
          controls.push_back(input);
        } else {
          const Port& port = support_.ops[id]->signature.inputs.at(i);
          const bool on_host = port.is_read || LivesOnHost(input, port.dtype) ||
                               IsBatchOf(own, input.node, port.dtype);
          boundary.Add(input, port.dtype,
                       port.dtype == DType::kResource ? kVariable
                       : on_host                      ? kHost
                                                      : kDevice);
        }
      }
    }
    NodeDef node = cluster.node;
    std::vector<Link> inputs = boundary.Seal(kClusterInputTypes, node);
    inputs.insert(inputs.end(), controls.begin(), controls.end());
    Connect(node, inputs);

    const auto edge_to = [&](const Link& tensor) {
      const auto entry = boundary.tensors.find(tensor);
      return entry == boundary.tensors.end() ? Edge{flow_.node(tensor.node).name, tensor.index}
                                             : Edge{kInputsNode, entry->second.position};
    };
    GraphDef body;
    for (int id : constants) body.nodes.push_back(Stripped(flow_.node(id)));
    for (int id : cluster.members) {
      NodeDef& member = body.nodes.emplace_back(Stripped(flow_.node(id)));
      for (const Link& input : flow_.inputs(id)) {
        if (!input.is_control() || owners_[input.node] == own)
          member.inputs.push_back(edge_to(input));
      }
    }
    NodeDef& results = body.nodes.emplace_back();
    for (const Link& result : cluster.results) results.inputs.push_back(edge_to(result));
    node.attributes[kBodyAttribute] = Attribute::OfString(body.Encode());
    return node;
  }

  const ClusterOptions& options_;
  const Dataflow& flow_;
  const Support support_;
  std::vector<int> owners_;
  std::vector<Built> clusters_;
};

}  // namespace

GraphDef Cluster(const GraphDef& graph, const ClusterOptions& options) {
  const Dataflow flow(graph);
  if (flow.HasBrokenLoop()) return graph;
  if (flow.frames().empty()) return {Rewriter(flow, options).Run(), graph.other_fields};
  const GraphDef gathered = GatherLoops(flow, options.device_type);
  const GraphDef stepped = StepLoops(Dataflow(gathered), options);
  return {Rewriter(Dataflow(stepped), options).Run(), graph.other_fields};
}

}  // namespace tf_opencl::graph
