#include "cc/passes/deviations.h"

#include "cc/ir/graph.h"
#include "cc/schedule/reduce_layout.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;
using ir::Value;

// Whether `center` is a sum or a mean.
bool FollowsReduction(const Node* center) {
  if (center->Is(ir::MapOp::kDiv) || center->Is(ir::MapOp::kMul)) center = center->operands[0];
  return center->As<ir::ReduceNode>() &&
         center->As<ir::ReduceNode>()->reduction == ir::Reduction::kSum;
}

}  // namespace

std::optional<Deviations> AsDeviations(const Node* node) {
  const ir::ReduceNode& reduce = *node->As<ir::ReduceNode>();
  const Node* term = node->operands[0];
  // A sum over axes that lie apart, as in a group normalisation, gathers them with a transpose.
  const Node* transpose = term->As<ir::ViewNode>() ? term : nullptr;
  if (transpose) term = term->operands[0];
  const bool squared = term->Is(ir::MapOp::kMul) && term->operands[0] == term->operands[1];
  if (squared) term = term->operands[0];
  if (reduce.reduction != ir::Reduction::kSum || !ir::IsFloat(node->dtype) ||
      !term->Is(ir::MapOp::kSub))
    return std::nullopt;
  for (int side = 1; side >= (squared ? 0 : 1); --side) {
    const Node* spread = term->operands[side];
    // Only a center that is itself the result of a pass is worth not waiting for.
    const ir::Nodes views = transpose ? ir::Nodes{transpose, spread} : ir::Nodes{spread};
    if (!SpreadsResult(views, reduce) || !FollowsReduction(spread->operands[0])) continue;
    const Node* x = term->operands[1 - side];
    if (transpose) x = ir::AddNode(transpose->detail, x->dtype, transpose->size, {x});
    return Deviations{x, spread->operands[0], squared};
  }
  return std::nullopt;
}

Value ReduceParts(const ir::ReduceNode& split, const Node* operand) {
  const ir::Dims shape = {split.outer, split.parts, split.inner};
  return {ir::AddNode(split, operand->dtype, ir::NumElements(shape), {operand}), shape};
}

}  // namespace tf_opencl::compiler
