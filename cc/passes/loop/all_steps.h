// Computes parts of a loop's body for all steps at once, outside the loop.

#ifndef TF_OPENCL_CC_PASSES_LOOP_ALL_STEPS_H_
#define TF_OPENCL_CC_PASSES_LOOP_ALL_STEPS_H_

#include <functional>
#include <unordered_map>

#include "cc/ir/loop.h"

namespace tf_opencl::compiler {

// Whether the node takes a kernel of its own.
bool IsHeavy(const ir::Node* node);

class AllSteps {
 public:
  using Test = std::function<bool(const ir::Node*)>;

  // `given` returns the stacked values of a node that the loop computes, or null to have the node
  // computed from its operands. `fits` tells whether its values in all steps may be stored.
  AllSteps(const ir::OpenLoop& loop, Test varies, Test fits, ir::Replacer given)
      : loop_(loop), varies_(std::move(varies)), fits_(std::move(fits)), given_(std::move(given)) {}

  // Whether Stack can compute a node of this kind from its operands.
  bool CanStack(const ir::Node* node) const;
  // The node's elements in the first step, then those in the second, and so on.
  const ir::Node* Stack(const ir::Node* node);
  // The sum of its values, if those are products or sums, which then just get longer, or slabs
  // that a scatter can add. Else null.
  // `stays` tells which nodes the loop computes anyway.
  const ir::Node* Sum(const ir::Node* node, const Test& stays, bool is_rounded = false);

 private:
  const ir::Node* Compute(const ir::Node* node);
  ir::Value Stacked(const ir::Node* node, const ir::Dims& shape);
  const ir::Node* Lengthen(const ir::Node* heavy);
  const ir::Node* AddSlabs(const ir::Node* overwrite);

  const ir::OpenLoop& loop_;
  const Test varies_, fits_;
  const ir::Replacer given_;
  std::unordered_map<const ir::Node*, const ir::Node*> stacked_;
};

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_PASSES_LOOP_ALL_STEPS_H_
