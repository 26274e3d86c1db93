// What one kernel runs: a single op, or a cluster of them.

#ifndef TF_OPENCL_CC_GRAPH_SUBGRAPH_H_
#define TF_OPENCL_CC_GRAPH_SUBGRAPH_H_

#include <string>
#include <vector>

#include "cc/graph/signature.h"

namespace tf_opencl::graph {

// The op that stands for a cluster. Its attribute kBodyAttribute holds a GraphDef whose nodes are
// in order. There, input i is "<kInputsNode>:i", and the last node
// lists the outputs as its inputs. A loop's nodes follow each other: Enter, Merge, the condition,
// LoopCond, Switch, the body, NextIteration, and Exit.
inline constexpr char kClusterOp[] = "_OpenclCluster";
inline constexpr char kBodyAttribute[] = "body";
inline constexpr char kInputsNode[] = "$inputs";
// HostMemory applies to a whole list, so each kind of tensor has its own. These attributes hold
// their types. The inputs are on the device, on the host, and variables, in that order.
inline constexpr const char* kClusterInputTypes[] = {"Tdevice", "Thost", "Tvariables"};
inline constexpr const char* kClusterOutputTypes[] = {"Tdevice_results", "Thost_results"};

struct Subgraph {
  struct Source {
    static constexpr int kInput = -1;
    int step;
    int index;
  };
  struct Step {
    NodeDef node;
    const ops::OpSpec* spec;
    std::vector<Source> inputs;
    std::vector<ir::DType> output_types;
    std::vector<int> controls = {};  // The steps of its control edges.
  };

  // Where the parts of a loop begin among the steps. The condition follows the Merge nodes.
  struct Loop {
    size_t merges, body, exits;
    std::vector<Source> entering, returning;  // The two inputs of each Merge.
    bool is_nested;                           // It has loops within.
  };

  // `node` is of a registered op, or is a cluster.
  static Subgraph Of(NodeDef node, const OpDefs& definitions);

  bool IsLoopMerge(size_t step) const;
  Loop LoopAt(size_t first_merge) const;

  std::string name;
  bool is_cluster = false;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Source> results;  // One for each output.
  std::vector<Step> steps;
};

}  // namespace tf_opencl::graph

#endif  // TF_OPENCL_CC_GRAPH_SUBGRAPH_H_
