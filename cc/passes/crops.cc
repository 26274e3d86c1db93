#include "cc/passes/crops.h"

#include <algorithm>

#include "cc/ir/graph.h"
#include "cc/ir/ir.h"

namespace tf_opencl::compiler {

using ir::Node;
using ir::Value;

const Node* Crops::Add(const Value& whole, int64_t columns) {
  const Value matrix = Reshape(whole, {-1, whole.dim(-1)});
  const Node* crop = SliceAxis(matrix, 1, 0, columns).node();
  if (columns < matrix.dim(1)) crops_.emplace(crop, Crop{matrix, columns});
  return crop;
}

const Node* Crops::MovedPast(const Node* node) {
  const auto operand = std::find_if(node->operands.begin(), node->operands.end(),
                                    [&](const Node* operand) { return crops_.count(operand); });
  if (operand == node->operands.end()) return node;
  const Crop crop = crops_.at(*operand);
  if (node->As<ir::MapNode>()) {
    const Value whole = Widened(node, crop, 0);
    return whole ? Add(whole, crop.columns) : node;
  }

  const auto* reduce = node->As<ir::ReduceNode>();
  if (!reduce || reduce->is_window || reduce->method != ir::ReduceNode::Method::kPlain) return node;
  if (reduce->inner == 1 && reduce->length == crop.columns) {
    return Reduce(reduce->reduction, Filled(crop, ir::IdentityOf(reduce->reduction, node->dtype)),
                  {1})
        .node();
  }
  if (reduce->inner != crop.columns) return node;
  const Value stacked = Reshape(crop.whole, {reduce->outer, reduce->length, -1});
  return SliceAxis(Reduce(reduce->reduction, stacked, {1}), 1, 0, crop.columns).node();
}

Value Crops::Padded(const Value& x, int64_t columns) {
  const auto found = crops_.find(x.node());
  if (found == crops_.end() || found->second.columns != x.dim(-1) ||
      found->second.whole.dim(1) != columns) {
    return PadAxis(x, -1, 0, columns - x.dim(-1));
  }
  return Reshape(Filled(found->second, 0), ir::WithDim(x.shape(), -1, columns));
}

Value Crops::Widened(const Node* node, const Crop& like, int steps) {
  constexpr int kMostSteps = 4;
  const ir::Dims& shape = like.whole.shape();
  const int64_t rows = shape[0], columns = like.columns, margin = shape[1] - columns;
  if (const auto found = crops_.find(node);
      found != crops_.end() && found->second.whole.shape() == shape)
    return found->second.whole;
  // A function of a file may loop until it has an answer, which the padding need not have.
  if (const auto* map = node->As<ir::MapNode>(); map && map->file.empty() && steps < kMostSteps) {
    ir::Nodes operands;
    for (const Node* operand : node->operands) {
      if (!operands.emplace_back(Widened(operand, like, steps + 1).node())) return {};
    }
    return {ir::AddNode(*map, node->dtype, like.whole.size(), operands), shape};
  }
  if (node->As<ir::ViewNode>()) {
    const Value source(node->operands[0], {node->operands[0]->size});
    const auto spreads = [&](const ir::Dims& as) {
      return source.size() == ir::NumElements(as) &&
             BroadcastTo(Reshape(source, as), {rows, columns}).node() == node;
    };
    if (spreads({1}) || spreads({rows, 1})) return BroadcastTo(ExpandDims(source, 1), shape);
    if (spreads({columns})) {
      const Value row = PadAxis(source, 0, 0, margin);
      return BroadcastTo(source.node()->is_known ? row : Materialize(row), shape);
    }
  }
  return {};
}

Value Crops::Filled(const Crop& crop, const ir::Operand& fill) {
  const Value column = ir::Iota(crop.whole.shape(), 1, ir::IndexType(crop.whole.dim(1)));
  return Select(column < crop.columns, crop.whole, fill);
}

}  // namespace tf_opencl::compiler
