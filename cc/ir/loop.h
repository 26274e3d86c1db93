// Making loop nodes, and taking them apart.

#ifndef TF_OPENCL_CC_IR_LOOP_H_
#define TF_OPENCL_CC_IR_LOOP_H_

#include <functional>
#include <unordered_set>
#include <vector>

#include "cc/ir/node.h"

namespace tf_opencl::ir {

// A loop whose body is a part of the graph like any other. It reads what is outside directly, and
// has stand-ins for the counter and the states.
struct OpenLoop {
  struct State {
    const Node* current;  // A stand-in.
    const Node* initial;
    const Node* next;
  };

  OpenLoop();
  static OpenLoop Of(const Node* loop);
  // The LoopNode. It takes what doesn't vary as operands, but for views and what is `inside`.
  const Node* Close() const;

  // Returns the stand-in. The state keeps its value until `next` is set.
  const Node* AddState(const Node* initial);
  // The next states, and then the series.
  Nodes Roots() const;
  void SetRoots(const Nodes& roots);
  // Those of the roots and their ancestors that depend on a stand-in, operands first.
  Nodes Varying(const Nodes& roots) const;
  // Passes each node that varies through `replace`: as it was, and with its operands replaced.
  void Rewrite(const std::function<const Node*(const Node* old, const Node* node)>& replace);
  // Whether the node was made after the counter, as all of the body is.
  bool MayVary(const Node* node) const { return node->id >= counter->id; }

  int64_t steps = 0;
  const Node* counter;  // An int32 on the host, from 0.
  std::vector<State> states;
  Nodes series;
  std::unordered_set<const Node*> inside;
  int64_t rows = 0, group_rows = 0;
};

// An input that equals no other node, and that no run binds.
const Node* StandIn(DType dtype, int64_t size, bool in_host_memory = false);
bool IsStandIn(const Node* node);

// Makes the roots anew from other leaves. `leaf` gives what takes a node's place, or null to make
// that from its operands too; `finish` may then replace it.
using Replacer = std::function<const Node*(const Node*)>;
Nodes Rebuild(const Nodes& roots, const Replacer& leaf, const Replacer& finish = {});

// Replaces the results of each loop with those that `replace` returns for it.
Nodes RewriteLoops(const Nodes& roots, const std::function<Nodes(const Node* loop)>& replace);
Nodes ResultsOf(const Node* loop);

}  // namespace tf_opencl::ir

#endif  // TF_OPENCL_CC_IR_LOOP_H_
