#include "cc/passes/attention/formula.h"

#include <algorithm>
#include <unordered_set>

#include "cc/ir/graph.h"
#include "cc/ir/ir.h"

namespace tf_opencl::compiler {
namespace {

using ir::MapOp;
using ir::Node;
using ir::Nodes;

bool IsSupplied(const Node* node, const Scores& scores) {
  return node == scores.softmax || (node->As<ir::ProductNode>() && scores.Contains(node));
}

bool IsComputedInPlace(const Node* node, const Scores& scores) {
  if (node->As<ir::ViewNode>() || node->As<ir::IotaNode>()) return true;
  const bool is_expression = node->As<ir::MapNode>() || node->As<ir::GatherNode>() ||
                             (node->As<ir::ConcatNode>() && !ir::IsAssembled(node));
  // Anything smaller than one matrix of scores is needed for many of them.
  return is_expression && (node->size >= scores.queries * scores.keys || node->is_known);
}

void Factorise(const Node* node, const Scores& scores, Factors& factors) {
  const auto is_zeros = [&](int i) { return ir::IsZeros({node->operands[i], {node->size}}); };
  const Nodes& operands = node->operands;
  if (IsSupplied(node, scores) || !Varies(node, scores)) {
    factors.emplace_back(node, Role::kFactor);
  } else if (node->Is(MapOp::kMul)) {
    for (const Node* operand : operands) Factorise(operand, scores, factors);
  } else if (node->Is(MapOp::kDiv)) {
    factors.emplace_back(operands[1], Role::kDivisor);
    Factorise(operands[0], scores, factors);
  } else if (node->Is(MapOp::kSelect) && (is_zeros(1) || is_zeros(2))) {
    factors.emplace_back(operands[0], is_zeros(2) ? Role::kKeepsIfTrue : Role::kKeepsIfFalse);
    Factorise(operands[is_zeros(2) ? 1 : 2], scores, factors);
  } else {
    factors.emplace_back(node, Role::kFactor);
  }
}

}  // namespace

bool Varies(const Node* formula, const Scores& scores) {
  return !IngredientsOf({formula}, scores).scores.empty();
}

bool VanishesWith(const Node* formula, const Node* factor) {
  if (formula == factor || ir::IsZeros({formula, {formula->size}})) return true;
  const auto vanishes = [&](int i) { return VanishesWith(formula->operands[i], factor); };
  if (formula->Is(MapOp::kMul)) return vanishes(0) || vanishes(1);
  if (formula->Is(MapOp::kAdd) || formula->Is(MapOp::kSub)) return vanishes(0) && vanishes(1);
  if (formula->Is(MapOp::kSelect)) return vanishes(1) && vanishes(2);
  return (formula->Is(MapOp::kDiv) || formula->Is(MapOp::kNeg) || formula->Is(MapOp::kCast)) &&
         vanishes(0);
}

const Node* Formulas::Of(const Node* node) {
  if (const auto made = made_.find(node); made != made_.end()) return made->second;
  if (node->As<ir::ProductNode>()) return node;
  if (node->As<ir::ViewNode>()) return Of(node->operands[0]);

  const bool stays_wide = ir::IsHalf(stored_) && node->dtype == stored_ &&
                          (node->Is(MapOp::kSelect) || node->Is(MapOp::kCast));
  const ir::DType dtype = stays_wide ? ir::DType::kFloat32 : node->dtype;
  Nodes operands;
  for (const Node* operand : node->operands) {
    ir::Value value = scores_.Contains(operand)
                          ? ir::Value(Of(operand), scores_.shape())
                          : scores_.Upright(operand, scores_.is_transposed.at(node));
    if (node->Is(MapOp::kCast)) return made_[node] = Cast(value, dtype).node();
    const ir::DType wanted = stays_wide && operand->dtype == stored_ ? dtype : operand->dtype;
    // A mask's zeros must remain recognisable.
    value = ir::IsZeros(value) ? ir::Zeros(value.shape(), wanted) : Cast(value, wanted);
    operands.push_back(value.node());
  }
  return made_[node] = ir::AddNode(node->detail, dtype, node->size, operands);
}

std::optional<Factors> Cofactors(const Node* formula, const Nodes& variables,
                                 const Scores& scores) {
  Factors factors;
  Factorise(formula, scores, factors);
  for (const Node* variable : variables) {
    const auto place =
        std::find(factors.begin(), factors.end(), std::pair(variable, Role::kFactor));
    if (place == factors.end()) return std::nullopt;
    factors.erase(place);
  }
  for (const auto& [factor, role] : factors) {
    if (Varies(factor, scores)) return std::nullopt;
  }
  std::sort(factors.begin(), factors.end());
  return factors;
}

Ingredients IngredientsOf(const Nodes& formulas, const Scores& scores) {
  Ingredients ingredients;
  std::unordered_set<const Node*> seen;
  for (Nodes pending(formulas.rbegin(), formulas.rend()); !pending.empty();) {
    const Node* node = pending.back();
    pending.pop_back();
    if (!seen.insert(node).second) continue;
    if (IsSupplied(node, scores)) {
      ingredients.scores.push_back(node);
    } else if (IsComputedInPlace(node, scores)) {
      ++ingredients.cost;
      pending.insert(pending.end(), node->operands.rbegin(), node->operands.rend());
    } else {
      ingredients.stored.push_back(node);
    }
  }
  return ingredients;
}

}  // namespace tf_opencl::compiler
