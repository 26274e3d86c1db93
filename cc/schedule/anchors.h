// The first step of fusion. An anchor is a node that is computed in one place. Every other node
// is an expression, computed anew inside each anchor that reads it.

#ifndef TF_OPENCL_CC_SCHEDULE_ANCHORS_H_
#define TF_OPENCL_CC_SCHEDULE_ANCHORS_H_

#include <cstdint>
#include <vector>

#include "cc/ir/node.h"

namespace tf_opencl::compiler {

// How an expression reaches an anchor, an input or a constant.
struct Read {
  const ir::Node* source;
  // The views, gathers and concatenations on the way, outermost first.
  ir::Nodes through = {};

  // Whether each element reads the element in the same place.
  bool lines_up() const { return through.empty(); }
};

// What it takes to compute a node from the anchors before it.
struct Expression {
  std::vector<Read> reads;
  int cost = 0;          // Roughly, instructions for each element.
  int depth = 0;         // The most views, gathers and concatenations on one path.
  int64_t max_size = 0;  // Of any node in it.
};

// Whether the node's kernel makes sums of products, and can have an epilogue.
inline bool Multiplies(const ir::Node* node) {
  return node->As<ir::ProductNode>() || node->As<ir::StreamNode>();
}

class Anchors {
 public:
  // The roots are anchors, whatever else is.
  explicit Anchors(const ir::Nodes& roots);

  // Operands first.
  const ir::Nodes& list() const { return list_; }
  bool Contains(const ir::Node* node) const {
    return node->id < static_cast<int>(is_anchor_.size()) && is_anchor_[node->id];
  }
  const Expression& ExpressionOf(const ir::Node* anchor) const { return expressions_[anchor->id]; }

 private:
  ir::Nodes list_;
  std::vector<bool> is_anchor_;
  std::vector<Expression> expressions_;
};

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_SCHEDULE_ANCHORS_H_
