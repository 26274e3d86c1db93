#include "cc/passes/stream/cutter.h"

#include <algorithm>

#include "cc/ir/ir.h"
#include "cc/passes/stream/dequantize.h"
#include "cc/passes/stream/groups.h"
#include "cc/passes/stream/thin.h"
#include "cc/schedule/stream/formula.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;

constexpr size_t kMostNodes = 512, kMostOperands = 24;

}  // namespace

const Node* Cutter::Cut(const Node* end) {
  products_ = lineages_[end->id].products;
  if (rows_ == Reach::kProduct) earlier_products_ = EarlierProducts(products_[0], lineages_);
  // What follows the products may need the rows' statistics, as to undo their quantisation.
  const Node* formula = Take(end, std::clamp(rows_, Reach::kExpressions, Reach::kStatistics));
  return taken_.size() > kMostNodes || operands_.size() > kMostOperands ? nullptr : formula;
}

const Node* Cutter::Take(const Node* node, Reach reach) {
  const Node*& copy = copies_[{node, reach}];
  if (!copy) copy = Copy(node, reach);
  return copy;
}

const Node* Cutter::Copy(const Node* node, Reach reach) {
  if (const auto* constant = node->As<ir::ConstantNode>(); constant && node->size == 1) {
    // Bytes are the masks and shifts of packed weights, and depend on no shape.
    const bool is_literal = constant->is_literal || ir::SizeOf(node->dtype) == 1;
    return ir::AddNode(ir::ConstantNode{constant->bytes, is_literal}, node->dtype, 1);
  }
  if (node->As<ir::IotaNode>()) return node;
  if (taken_.size() > kMostNodes || !Includes(node, reach)) return Operand(node);
  taken_.insert(node);
  if (node->As<ir::ProductNode>()) {
    const bool is_first = !earlier_products_.empty() && node == earlier_products_[0];
    return CopyProduct(node, is_first ? Reach::kExpressions : rows_);
  }
  ir::Nodes operands;
  for (const Node* operand : node->operands) {
    const bool repeats = node->As<ir::ViewNode>() && operand->size < node->size;
    operands.push_back(Take(operand, repeats && IsCostlyTable(operand) ? Reach::kViews : reach));
  }
  return ir::AddNode(node->detail, node->dtype, node->size, operands);
}

const Node* Cutter::CopyProduct(const Node* product, Reach rows) {
  const auto with = [&](const Node* a, const Node* b) {
    return ir::AddNode(product->detail, product->dtype, product->size, {a, b});
  };
  const Node *a = Take(product->operands[0], rows), *b = Take(product->operands[1], weights_);
  const ir::ProductNode& sizes = *product->As<ir::ProductNode>();
  if (const Weights weights = WeightsOf(with(a, b));
      !ir::IsInteger(b->dtype) && ir::SizeOf(weights.source->dtype) == 1) {
    // Only such a kernel takes blocks with one scale and zero point for each column.
    const bool has_blocks = weights.has_groups && !weights.along_k && sizes.m * sizes.batch == 1;
    a = ir::Widen({a, {a->size}}).node();
    b = Dequantize(b, has_blocks && options_.has_denormals);
  }
  const auto check = [&](const Node* placeholder, int64_t groups) {
    if (!options_.checks_apart) return DiffersFromEvenGroups(placeholder, groups);
    const Node* tensor = operands_[placeholder->As<ir::PlaceholderNode>()->number];
    return Operand(DiffersFromEvenGroups(tensor, groups));
  };
  return with(a, sizes.batch == 1 ? WithGuessedGroups(b, sizes.k, check) : b);
}

const Node* Cutter::Operand(const Node* node) {
  const int number = std::find(operands_.begin(), operands_.end(), node) - operands_.begin();
  if (number == static_cast<int>(operands_.size())) operands_.push_back(node);
  return ir::AddNode(ir::PlaceholderNode{number, /*is_operand=*/true}, node->dtype, node->size);
}

bool Cutter::Includes(const Node* node, Reach reach) const {
  const Lineage& lineage = lineages_[node->id];
  const ir::Nodes& followed = lineage.products;
  if (std::find_first_of(followed.begin(), followed.end(), products_.begin(), products_.end()) !=
      followed.end())
    return true;
  if (reach == Reach::kProduct && lineage.follows &&
      std::count(earlier_products_.begin(), earlier_products_.end(), lineage.producer))
    return true;
  if (IsStatistic(node)) return reach >= Reach::kStatistics;
  if (!IsExpression(node) || lineage.is_stored) return false;
  return reach > Reach::kViews || node->As<ir::ViewNode>() ||
         (node->Is(ir::MapOp::kCast) && node->bytes() > node->operands[0]->bytes());
}

// Such as the sines of rotary positions, which all heads and layers share.
bool Cutter::IsCostlyTable(const Node* node) const {
  constexpr size_t kFewNodes = 32;
  if (lineages_[node->id].producer || lineages_[node->id].statistic) return false;
  const ir::Nodes ancestors = ir::Ancestors({node});
  return ancestors.size() > kFewNodes ||
         std::any_of(ancestors.begin(), ancestors.end(),
                     [](const Node* ancestor) { return ancestor->Is(ir::MapOp::kCall); });
}

}  // namespace tf_opencl::compiler
