// Clustering makes no cycle in random graphs, and damaged graphs give errors, never crashes.

#include "cc/graph/clustering.h"

#include <doctest/doctest.h>

#include <random>

#include "cc/graph/dataflow.h"
#include "cc/graph/subgraph.h"
#include "cc/graph/wire.h"

namespace tf_opencl::graph {
namespace {

std::mt19937 random_bits(1);

size_t Below(size_t limit) { return random_bits() % limit; }

// An op of the OpList whose arguments all have the type T.
std::string Definition(const std::string& name, int inputs, int outputs) {
  const std::string argument = BytesField(1, "x") + BytesField(4, "T");
  std::string op = BytesField(1, name) + BytesField(4, BytesField(1, "T") + BytesField(2, "type"));
  for (int i = 0; i < inputs; ++i) op += BytesField(2, argument);
  for (int i = 0; i < outputs; ++i) op += BytesField(3, argument);
  return BytesField(1, op);
}

const ClusterOptions& Options() {
  static const OpDefs definitions(Definition("Mul", 2, 1) + Definition("Switch", 2, 2) +
                                  Definition("Merge", 2, 2));
  static const ClusterOptions options{definitions, "OPENCL", ops::kAllTypes, {"n3"}};
  return options;
}

GraphDef RandomGraph() {
  GraphDef graph;
  for (int id = 0; id < 40; ++id) {
    const char* const kOps[] = {"Mul", "Mul", "Mul", "Mul", "Mul", "Switch", "Merge", "Unknown"};
    NodeDef node{StrCat("n", id),
                 id < 2 ? "_Arg" : kOps[Below(8)],
                 StrCat("/job:a/device:OPENCL:", Below(8) / 7),
                 {},
                 {},
                 {}};
    node.attributes["T"] = Attribute::OfType(ir::DType::kFloat32);
    for (int i = 0; id >= 2 && i < 2; ++i) {
      const NodeDef& source = graph.nodes[Below(id)];
      node.inputs.push_back({source.name, source.op == "Switch" && Below(2)});
    }
    if (id >= 2 && Below(5) == 0)
      node.inputs.push_back({graph.nodes[Below(id)].name, Edge::kControl});
    graph.nodes.push_back(node);
  }
  return graph;
}

// Returns the number of clusters, having checked that the result can be sorted and run.
int ClusterAndCheck(const std::string& bytes) {
  const GraphDef clustered = GraphDef::Parse(Cluster(GraphDef::Parse(bytes), Options()).Encode());
  const Dataflow sorted(clustered);
  int clusters = 0;
  for (const NodeDef& node : clustered.nodes) {
    if (node.op == kClusterOp) clusters += Subgraph::Of(node, Options().definitions).is_cluster;
  }
  return clusters;
}

TEST_CASE("random graphs are clustered, and damaged ones rejected") {
  int clusters = 0, rejected = 0;
  for (int i = 0; i < 200; ++i) {
    const std::string bytes = RandomGraph().Encode();
    clusters += ClusterAndCheck(bytes);
    for (int trial = 0; trial < 20; ++trial) {
      std::string damaged = bytes;
      damaged[Below(damaged.size())] ^= 1 << Below(8);
      if (Below(10) == 0) damaged.resize(Below(damaged.size()));
      try {
        ClusterAndCheck(damaged);
      } catch (const std::exception&) {
        ++rejected;
      }
    }
  }
  CHECK(clusters > 200);
  CHECK(rejected > 200);
}

}  // namespace
}  // namespace tf_opencl::graph
