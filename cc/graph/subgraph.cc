#include "cc/graph/subgraph.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace tf_opencl::graph {
namespace {

Signature AddStep(Subgraph& subgraph, NodeDef node, const OpDefs& definitions) {
  const OpDef* definition = definitions.Find(node.op);
  const ops::OpSpec* spec = SpecFor(node);
  if (!definition || !spec) Fail(Code::kUnimplemented, "tf_opencl has no op ", node.op);
  definition->FillDefaults(node);
  Signature signature = SignatureOf(node, *definition, *spec);
  Subgraph::Step& step = subgraph.steps.emplace_back(Subgraph::Step{std::move(node), spec, {}, {}});
  for (const Port& port : signature.outputs) step.output_types.push_back(ops::SeenAs(port.dtype));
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
  Require(!body.nodes.empty(), "a cluster is empty");
  const NodeDef results = std::move(body.nodes.back());
  body.nodes.pop_back();
  std::unordered_map<std::string, int> step_of = {{kInputsNode, Subgraph::Source::kInput}};
  for (NodeDef& node : body.nodes) {
    step_of[node.name] = static_cast<int>(subgraph.steps.size());
    AddStep(subgraph, std::move(node), definitions);
  }
  const auto sources_of = [&](const NodeDef& node) {
    std::vector<Subgraph::Source> sources;
    for (const Edge& edge : node.inputs) {
      const auto step = step_of.find(edge.node);
      Require(step != step_of.end(), "a cluster lacks the node ", edge.node);
      sources.push_back({step->second, edge.output});
    }
    return sources;
  };
  for (Subgraph::Step& step : subgraph.steps) {
    for (const Subgraph::Source& source : sources_of(step.node)) {
      if (source.index == Edge::kControl) {
        step.controls.push_back(source.step);
      } else {
        step.inputs.push_back(source);
      }
    }
  }
  subgraph.results = sources_of(results);
  Require(subgraph.results.size() == subgraph.outputs.size(), "a cluster lacks some outputs");
}

}  // namespace

bool Subgraph::IsLoopMerge(size_t step) const {
  const std::vector<Source>& sources = steps.at(step).inputs;
  return std::any_of(sources.begin(), sources.end(),
                     [&](const Source& source) { return source.step > static_cast<int>(step); });
}

Subgraph::Loop Subgraph::LoopAt(size_t first_merge) const {
  Loop loop{first_merge, 0, 0, {}, {}, false};
  size_t step = first_merge;
  for (; IsLoopMerge(step); ++step) {
    for (const Source& source : steps[step].inputs) {
      (source.step > static_cast<int>(step) ? loop.returning : loop.entering).push_back(source);
      loop.exits = std::max<size_t>(loop.exits, source.step + 1);
    }
  }
  for (; step < loop.exits; ++step) {
    if (IsLoopMerge(step)) {
      loop.is_nested = true;
      step = LoopAt(step).exits;
    } else if (steps[step].node.op == "LoopCond") {
      loop.body = step + 1;
    }
  }
  return loop;
}

Subgraph Subgraph::Of(NodeDef node, const OpDefs& definitions) {
  Subgraph subgraph;
  subgraph.name = node.name;
  subgraph.is_cluster = node.op == kClusterOp;
  if (subgraph.is_cluster) {
    ReadCluster(subgraph, node, definitions);
    return subgraph;
  }
  Signature signature = AddStep(subgraph, std::move(node), definitions);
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
