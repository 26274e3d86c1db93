// A GraphDef with its edges resolved and its nodes in order.

#ifndef TF_OPENCL_CC_GRAPH_DATAFLOW_H_
#define TF_OPENCL_CC_GRAPH_DATAFLOW_H_

#include <string>
#include <unordered_map>
#include <vector>

#include "cc/graph/node_def.h"

namespace tf_opencl::graph {

class Dataflow {
 public:
  // An output of a node, or its control output. In `consumers`, `index` is the consumer's input.
  struct Link {
    int node;
    int index;

    bool is_control() const { return index == Edge::kControl; }
    bool operator<(const Link& other) const {
      return node != other.node ? node < other.node : index < other.index;
    }
  };

  // A while loop. Its Enter and Exit nodes belong to it.
  struct Frame {
    std::vector<int> enters;
    std::vector<int> nodes;  // In order; not those of loops within it.
    int parent = -1;
  };

  // Throws kInvalidArgument for a missing node, or a cycle that isn't a loop. `graph` must outlive
  // this.
  explicit Dataflow(const GraphDef& graph);

  int size() const { return static_cast<int>(graph_.nodes.size()); }
  const NodeDef& node(int id) const { return graph_.nodes[id]; }
  bool HasNode(const std::string& name) const { return ids_.count(name); }
  const std::vector<Link>& inputs(int id) const { return inputs_[id]; }
  const std::vector<Link>& consumers(int id) const { return consumers_[id]; }
  // Producers come first, except NextIteration. All that enters a loop comes before any of it.
  const std::vector<int>& order() const { return order_; }

  const std::vector<Frame>& frames() const { return frames_; }
  // -1 outside all loops.
  int frame(int id) const { return frame_of_[id]; }

  // These also match the forms for reference variables.
  bool Is(int id, std::string_view op) const;
  // Whether the node is one of those that loops are made of.
  bool IsControlFlow(int id) const;
  bool IsBackEdge(const Link& input) const { return Is(input.node, "NextIteration"); }
  bool IsLoopMerge(int id) const;
  // When TensorFlow removes a branch that is never taken, it can leave a loop behind without its
  // Merge nodes. That never runs, but it has no order either.
  bool HasBrokenLoop() const;
  // The node that first made the tensor, looking back through ops that only pass it on.
  Link Origin(Link tensor) const;

 private:
  void Sort();
  void AssignFrames();

  const GraphDef& graph_;
  std::unordered_map<std::string, int> ids_;
  std::vector<std::vector<Link>> inputs_;
  std::vector<std::vector<Link>> consumers_;
  std::vector<int> order_;
  std::vector<Frame> frames_;
  std::vector<int> frame_of_;
};

}  // namespace tf_opencl::graph

#endif  // TF_OPENCL_CC_GRAPH_DATAFLOW_H_
