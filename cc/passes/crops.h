// A product whose rows were padded to whole vectors is read through a view that crops them. The
// element-wise work after it is done on the whole rows too, and so can still load and store
// vectors.

#ifndef TF_OPENCL_CC_PASSES_CROPS_H_
#define TF_OPENCL_CC_PASSES_CROPS_H_

#include <cstdint>
#include <unordered_map>

#include "cc/ir/math.h"
#include "cc/ir/node.h"

namespace tf_opencl::compiler {

class Crops {
 public:
  // The first `columns` of a matrix. What its other columns hold means nothing.
  const ir::Node* Add(const ir::Value& whole, int64_t columns);

  // The same elements, with any crop among the operands done afterwards instead.
  const ir::Node* MovedPast(const ir::Node* node);

  // `x`, with its last axis filled up to `columns` by zeros.
  ir::Value Padded(const ir::Value& x, int64_t columns);

 private:
  struct Crop {
    ir::Value whole;
    int64_t columns;
  };

  // Null unless the node is made of crops, and of what is spread over their rows or columns.
  ir::Value Widened(const ir::Node* node, const Crop& like, int steps);
  static ir::Value Filled(const Crop& crop, const ir::Operand& fill);

  std::unordered_map<const ir::Node*, Crop> crops_;
};

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_PASSES_CROPS_H_
