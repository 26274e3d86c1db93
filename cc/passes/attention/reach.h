// Finds the blocks of scores that a mask leaves without weight, so that the chains can skip them.
//
// The mask is read on the device, so it doesn't matter how it was made, or whether it chooses or is
// added. A block is skipped only if the softmax is sure to underflow to zero in all of it: its
// logits must lie further below their rows' largest than the longest query and key could make up.

#ifndef TF_OPENCL_CC_PASSES_ATTENTION_REACH_H_
#define TF_OPENCL_CC_PASSES_ATTENTION_REACH_H_

#include <optional>

#include "cc/passes/attention/repeats.h"
#include "cc/passes/attention/scores.h"

namespace tf_opencl::compiler {

class Reach {
 public:
  struct Formula {
    const ir::Node* node;
    ir::Nodes stored;  // What it is computed from.
  };

  // `logits` is a formula of the product of `queries` and `keys`. Nothing if it has no mask, or one
  // that is too dear to read.
  static std::optional<Reach> Of(const Scores& scores, const ir::Node* logits,
                                 const ir::Value& queries, const ir::Value& keys);

  // Keeps every block of a head in which `matrices` has an infinity or a NaN, since a weight of
  // zero would pass that on.
  void RequireFinite(const ir::Value& matrices);

  // As ChainNode::reach.
  Formula For(bool owns_keys) const;

 private:
  explicit Reach(const Repeats& repeats) : repeats_(repeats) {}

  Repeats repeats_;
  ir::Value is_masked_;  // [distinct, blocks of queries, blocks of keys]
  ir::Value is_safe_;    // [batch, 1, 1]
  ir::Values finite_;    // The matrices for which that vouches.
  ir::Nodes stored_;
};

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_PASSES_ATTENTION_REACH_H_
