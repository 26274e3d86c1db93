// What the passes that cut sums into parts need, to take a variance in one pass with its mean.

#ifndef TF_OPENCL_CC_PASSES_DEVIATIONS_H_
#define TF_OPENCL_CC_PASSES_DEVIATIONS_H_

#include <optional>

#include "cc/ir/node.h"

namespace tf_opencl::compiler {

// The sum of x - center, or of its square, with one center for each element of the result.
struct Deviations {
  const ir::Node* x;
  const ir::Node* center;
  bool squared;
};

// Nothing unless the reduction is such a sum, whose center is itself a sum or a mean.
std::optional<Deviations> AsDeviations(const ir::Node* reduction);

// As [outer, parts, inner].
ir::Value ReduceParts(const ir::ReduceNode& split, const ir::Node* operand);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_PASSES_DEVIATIONS_H_
