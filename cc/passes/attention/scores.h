// Recognises attention, however it was written: a softmax of a function of a product, of which
// nothing is needed but further products and sums.

#ifndef TF_OPENCL_CC_PASSES_ATTENTION_SCORES_H_
#define TF_OPENCL_CC_PASSES_ATTENTION_SCORES_H_

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "cc/ir/node.h"
#include "cc/ir/value.h"

namespace tf_opencl::compiler {

// The score matrices around one softmax: its logits, its weights and their gradients.
struct Scores {
  // A product of scores with a matrix, such as the weights with the values.
  struct Reader {
    const ir::Node* product;
    int side;  // Of the scores.
    bool sums_over_keys;
    // The product, or its rounding if nothing else reads it.
    const ir::Node* result;
  };

  bool Contains(const ir::Node* node) const { return is_transposed.count(node); }
  ir::Dims shape() const { return {batch, queries, keys}; }
  // A node of that many elements as [batch, queries, keys].
  ir::Value Upright(const ir::Node* node, bool transposed) const;

  int64_t batch, queries, keys;
  // The softmax and its parts.
  const ir::Node *logits, *largest, *total, *softmax;
  // Each is a product, or an element-wise function or the transpose of others.
  std::unordered_map<const ir::Node*, bool> is_transposed = {};
  std::vector<Reader> readers = {};  // In the order in which they were made.
  ir::Nodes sums = {};               // Over the keys, other than `total`.
};

std::vector<Scores> FindScores(const ir::Nodes& roots);

// The operand of a product as [batch, its own axis, k].
ir::Value RowsOf(const ir::Node* product, int side);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_PASSES_ATTENTION_SCORES_H_
