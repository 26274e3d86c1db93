// Which of the supported nodes go into clusters, given what surrounds them.

#ifndef TF_OPENCL_CC_GRAPH_SELECTION_H_
#define TF_OPENCL_CC_GRAPH_SELECTION_H_

#include <vector>

#include "cc/graph/liveness.h"
#include "cc/graph/support.h"

namespace tf_opencl::graph {

// A node is left out if a value that it reads while being recorded comes from anything but
// constants and shapes: a random size would need a new plan for the whole cluster in each step.
// A loop or a condition is absorbed only if all of it is selected. A tensor list can't leave a
// cluster.
class Selection {
 public:
  Selection(const Dataflow& flow, const Support& support);

  bool Contains(int id) const { return selected_[id]; }
  const AbsorbedFlow& absorbed() const { return absorbed_; }
  // Whether the node's outputs may be dead because of a condition that is absorbed.
  bool IsConditional(int id) const;

  // Leaves out these nodes, and all that then follows.
  void Drop(std::vector<int> nodes);

 private:
  bool IsPartOfFlow(int id) const;
  int AbsorbedPredicates(int id) const;
  bool IsInAbsorbedFlow(int id) const;
  void Release(const std::vector<int>& region, std::vector<int>& dropped) const;
  void MarkVarying(int id, std::vector<int>& dropped);

  const Dataflow& flow_;
  const Support& support_;
  std::vector<bool> selected_;
  std::vector<bool> varies_;
  const std::map<Dataflow::Link, std::vector<int>> conditionals_;
  std::vector<std::vector<Dataflow::Link>> predicates_of_;
  AbsorbedFlow absorbed_;
};

// Whether a supported node's input, by its position, is a tensor list.
bool TakesList(const Support& support, int id, int input);

}  // namespace tf_opencl::graph

#endif  // TF_OPENCL_CC_GRAPH_SELECTION_H_
