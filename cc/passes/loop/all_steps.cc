#include "cc/passes/loop/all_steps.h"

#include <algorithm>

#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/ir/scatter.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;
using ir::Nodes;
using ir::Value;
using Direction = ir::ConvolutionNode::Direction;

bool ComputesFromHalves(const Node* heavy) {
  const Node* operand = ir::UnderViews(heavy->operands[0]);
  return ir::IsHalf((operand->Is(ir::MapOp::kCast) && !ir::IsHalf(operand->dtype)
                         ? operand->operands[0]
                         : operand)
                        ->dtype);
}

}  // namespace

bool IsHeavy(const Node* node) {
  return node->As<ir::ProductNode>() || node->As<ir::ConvolutionNode>() ||
         node->As<ir::ReduceNode>();
}

bool AllSteps::CanStack(const Node* node) const {
  if (node->As<ir::ViewNode>()) return node->operands.size() == 1 || !varies_(node->operands[1]);
  // A row of a table is most often a view once it is stacked.
  if (node->As<ir::GatherNode>() && node->operands[1] == loop_.counter &&
      !varies_(node->operands[0])) {
    return true;
  }
  if (!fits_(node)) return false;
  if (const auto* convolution = node->As<ir::ConvolutionNode>())
    return convolution->direction != Direction::kFilter && !varies_(node->operands[1]);
  return node->As<ir::MapNode>() || node->As<ir::GatherNode>() || IsHeavy(node) ||
         (node->As<ir::ConcatNode>() && !ir::IsAssembled(node));
}

Value AllSteps::Stacked(const Node* node, const ir::Dims& shape) {
  return {Stack(node), ir::JoinDims({{loop_.steps}, shape})};
}

const Node* AllSteps::Stack(const Node* node) {
  if (!varies_(node))
    return BroadcastTo(Value(node, {node->size}), {loop_.steps, node->size}).node();
  if (node == loop_.counter) return ir::Iota({loop_.steps}, 0).node();
  if (!stacked_.count(node)) {
    const Node* given = given_(node);
    const Node* stack = given ? given : Compute(node);
    stacked_[node] = stack;
  }
  return stacked_.at(node);
}

const Node* AllSteps::Compute(const Node* node) {
  const int64_t steps = loop_.steps;
  Node::Detail detail = node->detail;
  Nodes operands = node->operands;
  std::vector<bool> is_shared(operands.size());
  if (auto* view = std::get_if<ir::ViewNode>(&detail)) {
    view->axes.insert(view->axes.begin(), {steps, operands[0]->size, 0, steps});
    is_shared.back() = operands.size() > 1;
  } else if (auto* concat = std::get_if<ir::ConcatNode>(&detail)) {
    concat->rows *= steps;
  } else if (auto* reduce = std::get_if<ir::ReduceNode>(&detail)) {
    reduce->outer *= steps;
  } else if (auto* product = std::get_if<ir::ProductNode>(&detail)) {
    is_shared[1] = product->batch == 1 && !varies_(operands[1]);
    (is_shared[1] ? product->m : product->batch) *= steps;
  } else if (auto* convolution = std::get_if<ir::ConvolutionNode>(&detail)) {
    is_shared[1] = true;
    convolution->batch *= steps;
  } else if (const auto* gather = node->As<ir::GatherNode>()) {
    const int64_t rows = operands[0]->size / gather->columns;
    if (varies_(operands[0])) {
      const Value table = Stacked(operands[0], {rows, gather->columns});
      const Value indices = Stacked(operands[1], {operands[1]->size});
      ir::Graph::Current().ResumeOp(node->origin);
      return At(table, {ir::Iota({steps, 1}, 0), indices}).node();
    }
    if (operands[1] == loop_.counter && rows >= steps)
      return SliceAxis(Value(operands[0], {rows, gather->columns}), 0, 0, steps).node();
    is_shared[0] = true;
  }
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!is_shared[i]) operands[i] = Stack(operands[i]);
  }
  ir::Graph::Current().ResumeOp(node->origin);
  return ir::AddNode(detail, node->dtype, node->size * steps, operands);
}

const Node* AllSteps::Lengthen(const Node* heavy) {
  const Nodes& operands = heavy->operands;
  const auto is_stored = [&](const Node* operand) { return fits_(ir::UnderViews(operand)); };
  if (!std::all_of(operands.begin(), operands.end(), is_stored)) return nullptr;
  const auto* product = heavy->As<ir::ProductNode>();
  if (product && product->batch == 1) {
    const Value left = Stacked(operands[0], {product->m, product->k});
    const Value right = Stacked(operands[1], {product->k, product->n});
    ir::ProductNode longer = *product;
    longer.k *= loop_.steps;
    ir::Graph::Current().ResumeOp(heavy->origin);
    return ir::AddNode(longer, heavy->dtype, heavy->size,
                       {SwapAxes(left, 0, 1).node(), right.node()});
  }
  const auto* reduce = heavy->As<ir::ReduceNode>();
  if (reduce && reduce->reduction == ir::Reduction::kSum) {
    const Value terms = Stacked(operands[0], {reduce->outer, reduce->length, reduce->inner});
    ir::Graph::Current().ResumeOp(heavy->origin);
    return ir::Sum(terms, {0, 2}).node();
  }
  const auto* convolution = heavy->As<ir::ConvolutionNode>();
  if (!convolution || convolution->direction != Direction::kFilter) return nullptr;
  ir::ConvolutionNode longer = *convolution;
  longer.batch *= loop_.steps;
  const Nodes stacks = {Stack(operands[0]), Stack(operands[1])};
  ir::Graph::Current().ResumeOp(heavy->origin);
  return ir::AddNode(longer, heavy->dtype, heavy->size, stacks);
}

// The gradient of a subscript such as x[:, step] is zeros but for one slab.
const Node* AllSteps::AddSlabs(const Node* node) {
  const auto& [shape, box] = *node->As<ir::OverwriteNode>();
  const int axis = std::mismatch(shape.begin(), shape.end(), box.begin()).first - shape.begin();
  if (!ir::IsZeros({node->operands[0], shape}) || box != ir::WithDim(shape, axis, 1) ||
      !fits_(node->operands[2])) {
    return nullptr;
  }
  const Value starts = Stacked(node->operands[1], {node->operands[1]->size});
  const Value slabs = Widen(Stacked(node->operands[2], {node->operands[2]->size}));
  ir::Graph::Current().ResumeOp(node->origin);
  const Value sums = SegmentSum(slabs, Pick(starts, 1, axis), shape[axis]);
  const int64_t outer = ir::NumElements(ir::SubDims(shape, 0, axis));
  return SwapAxes(Reshape(sums, {shape[axis], outer, -1}), 0, 1).node();
}

// Results of halves need no rounding once they are never stored. Any other cast is the user's.
const Node* AllSteps::Sum(const Node* node, const Test& stays, bool is_rounded) {
  const ir::DType dtype = ir::ComputeType(node->dtype);
  if (ir::IsZeros({node, {node->size}})) return ir::Zeros({node->size}, dtype).node();
  if (!varies_(node) || stays(node)) return nullptr;
  if (IsHeavy(node)) return !is_rounded || ComputesFromHalves(node) ? Lengthen(node) : nullptr;
  if (node->As<ir::OverwriteNode>()) return AddSlabs(node);
  if (node->Is(ir::MapOp::kCast)) {
    if (ir::ComputeType(node->operands[0]->dtype) != dtype) return nullptr;
    return Sum(node->operands[0], stays, is_rounded || ir::IsHalf(node->dtype));
  }
  if (!node->Is(ir::MapOp::kAdd) && !node->As<ir::ViewNode>() && !node->As<ir::ConcatNode>())
    return nullptr;
  Nodes sums;
  for (const Node* operand : node->operands) {
    if (!sums.emplace_back(Sum(operand, stays, is_rounded))) return nullptr;
  }
  ir::Graph::Current().ResumeOp(node->origin);
  return ir::AddNode(node->detail, dtype, node->size, sums);
}

}  // namespace tf_opencl::compiler
