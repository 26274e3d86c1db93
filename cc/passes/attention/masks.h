// Masks as bits. They are worked out once for all the chains around a softmax, so dropout draws its
// random numbers once, and a chain loads a word where it would load or compute 32 truth values.

#ifndef TF_OPENCL_CC_PASSES_ATTENTION_MASKS_H_
#define TF_OPENCL_CC_PASSES_ATTENTION_MASKS_H_

#include <unordered_map>

#include "cc/passes/attention/scores.h"

namespace tf_opencl::compiler {

class Masks {
 public:
  // The bits may take `most_bytes` in all.
  Masks(const Scores& scores, int64_t most_bytes) : scores_(scores), bytes_left_(most_bytes) {}

  // The formula, with a mark in the place of each mask that it chooses by.
  const ir::Node* Marked(const ir::Node* formula);
  bool IsMark(const ir::Node* node) const { return words_.count(node); }
  // A mark's bits, as ChainNode::Mask has them: unpadded views of a node that is to be stored.
  ir::Value WordsOf(const ir::Node* mark, bool owns_keys) const;

 private:
  const ir::Node* Mark(const ir::Node* mask);

  const Scores& scores_;
  int64_t bytes_left_;
  std::unordered_map<const ir::Node*, const ir::Node*> marked_;
  std::unordered_map<const ir::Node*, ir::Value> words_;  // By mark, without repeats.
};

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_PASSES_ATTENTION_MASKS_H_
