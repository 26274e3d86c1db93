// Owns the nodes of one recording.

#ifndef TF_OPENCL_CC_IR_GRAPH_H_
#define TF_OPENCL_CC_IR_GRAPH_H_

#include <deque>
#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "cc/ir/node.h"
#include "cc/ir/value.h"

namespace tf_opencl::ir {

class Graph {
 public:
  // While a Scope lives, the IR's functions add to its graph on this thread.
  class Scope {
   public:
    explicit Scope(Graph& graph);
    Scope(const Scope&) = delete;
    ~Scope();

   private:
    Graph* outer_;
  };

  Graph() = default;
  Graph(const Graph&) = delete;

  static Graph& Current();

  // Returns an equal node if there is one already. A tensor without elements becomes a constant.
  const Node* Add(Node node);
  int num_nodes() const { return static_cast<int>(nodes_.size()); }

  // Attributes the nodes that follow to the user's op of this name.
  void BeginOp(std::string name);
  void ResumeOp(int origin) { origin_ = origin; }
  int origin() const { return origin_; }
  const std::string& OpName(int origin) const { return op_names_[origin]; }

 private:
  std::deque<Node> nodes_;
  std::unordered_map<std::string, const Node*> by_key_;
  std::vector<std::string> op_names_ = {""};
  int origin_ = 0;
};

// Adds to the current graph.
const Node* AddNode(Node::Detail detail, DType dtype, int64_t size, Nodes operands = {});
Value Input(const InputNode& input, DType dtype, Dims shape);
// A copy of `node` that is equal to no other node, so that its memory can be put to a use of its
// own.
const Node* PrivateCopy(const Node* node);

// A result of a routine, a chain or a loop.
const Node* ResultOf(const Node* call, int number);
// The operand of `call` in whose memory the result comes about. Null if it has memory of its own.
const Node* InitialOf(const Node* call, int number);

// All the nodes that a chain, a loop or a stream names. Any other node names none.
Nodes FormulasOf(const ChainNode& chain);
Nodes FormulasOf(const LoopNode& loop);
Nodes FormulasOf(const Node* node);

// The roots and all that they depend on, operands first.
Nodes Ancestors(const Nodes& roots);
// The same, as far as `admit` allows. It is asked once for each node that is reached.
Nodes Ancestors(const Nodes& roots, const std::function<bool(const Node*)>& admit);

// Who reads each ancestor of some roots.
class Users {
 public:
  explicit Users(const Nodes& roots);

  const Nodes& ancestors() const { return nodes_; }
  // One entry for each use. Being a root is a use by null.
  const Nodes& Of(const Node* node) const { return users_[node->id]; }
  bool HasOne(const Node* node) const { return Of(node).size() == 1; }

 private:
  Nodes nodes_;
  std::vector<Nodes> users_;
};

// Passes each ancestor of `roots` through `replace`, after its operands have been replaced.
// Returns what the roots became.
Nodes Rewrite(const Nodes& roots, const std::function<const Node*(const Node*)>& replace);

// Puts each substitute in the place of its node. No node may come to depend on itself.
using Substitutions = std::unordered_map<const Node*, const Node*>;
Nodes Substitute(const Nodes& roots, const Substitutions& substitutions);

}  // namespace tf_opencl::ir

#endif  // TF_OPENCL_CC_IR_GRAPH_H_
