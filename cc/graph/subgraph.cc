#include "cc/graph/subgraph.h"

#include <unordered_map>
#include <utility>

namespace tf_opencl::graph {
namespace {

Signature AddStep(Subgraph& subgraph, NodeDef node, std::vector<Subgraph::Source> inputs,
                  const OpDefs& definitions) {
  const OpDef* definition = definitions.Find(node.op);
  const ops::OpSpec* spec = ops::FindOp(node.op);
  if (!definition || !spec) Fail(Code::kUnimplemented, "tf_opencl has no op ", node.op);
  definition->FillDefaults(node);
  Signature signature = SignatureOf(node, *definition, *spec);
  Subgraph::Step& step =
      subgraph.steps.emplace_back(Subgraph::Step{std::move(node), spec, std::move(inputs), {}});
  for (const Port& port : signature.outputs) step.output_types.push_back(port.dtype);
  return signature;
}

void ReadCluster(Subgraph& subgraph, const NodeDef& cluster, const OpDefs& definitions) {
  const auto add_ports = [&](const auto& lists, std::vector<Port>& ports) {
    for (const char* list : lists) {
      for (ir::DType dtype : cluster.Get(list).Types()) ports.push_back({dtype, list != lists[0]});
    }
  };
  add_ports(kClusterInputTypes, subgraph.inputs);
  add_ports(kClusterOutputTypes, subgraph.outputs);

  GraphDef body = GraphDef::Parse(cluster.Get(kBodyAttribute).String());
  std::unordered_map<std::string, int> step_of = {{kInputsNode, Subgraph::Source::kInput}};
  for (NodeDef& node : body.nodes) {
    std::vector<Subgraph::Source> sources;
    for (const Edge& edge : node.inputs) {
      const auto step = step_of.find(edge.node);
      Require(step != step_of.end(), "a cluster lacks the node ", edge.node);
      const size_t count = step->second < 0 ? subgraph.inputs.size()
                                            : subgraph.steps[step->second].output_types.size();
      Require(static_cast<size_t>(edge.output) < count, "a cluster lacks the tensor ", edge.Text());
      sources.push_back({step->second, edge.output});
    }
    if (&node == &body.nodes.back()) {
      subgraph.results = std::move(sources);
    } else {
      step_of[node.name] = static_cast<int>(subgraph.steps.size());
      AddStep(subgraph, std::move(node), std::move(sources), definitions);
    }
  }
  Require(subgraph.results.size() == subgraph.outputs.size(), "a cluster lacks some outputs");
}

}  // namespace

Subgraph Subgraph::Of(NodeDef node, const OpDefs& definitions) {
  Subgraph subgraph;
  subgraph.name = node.name;
  subgraph.is_cluster = node.op == kClusterOp;
  if (subgraph.is_cluster) {
    ReadCluster(subgraph, node, definitions);
    return subgraph;
  }
  Signature signature = AddStep(subgraph, std::move(node), {}, definitions);
  subgraph.inputs = std::move(signature.inputs);
  subgraph.outputs = std::move(signature.outputs);
  for (size_t i = 0; i < subgraph.inputs.size(); ++i) {
    subgraph.steps[0].inputs.push_back({Source::kInput, static_cast<int>(i)});
  }
  for (size_t i = 0; i < subgraph.outputs.size(); ++i)
    subgraph.results.push_back({0, static_cast<int>(i)});
  return subgraph;
}

}  // namespace tf_opencl::graph
