// Joins products of one shape into a batch, where each alone would fill the device only by cutting
// k. It takes those on which no other product waits, such as the gradients of a deep model's
// weights. Their operands stay where they are: a loader picks the tensor by its place in the batch.

#include <algorithm>
#include <map>
#include <string>
#include <unordered_set>
#include <vector>

#include "cc/base/strings.h"
#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/passes/passes.h"
#include "cc/schedule/product/choice.h"
#include "cc/schedule/product/cost.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;
using ir::Nodes;
using ir::Value;

constexpr size_t kLargestBatch = 8;

// The same for operands that are read through the same views. Empty if one of those has padding.
std::string ViewsOf(const Node* node) {
  std::string key;
  for (; node->As<ir::ViewNode>(); node = node->operands[0]) {
    if (node->operands.size() > 1) return "";
    for (const auto& axis : node->As<ir::ViewNode>()->axes)
      StrAppend(key, axis.size, "*", axis.stride, " ");
    StrAppend(key, "+", node->As<ir::ViewNode>()->offset, ";");
  }
  return StrCat(key, node->dtype, node->size);
}

std::vector<Nodes> FamiliesOf(const Nodes& nodes, const Target& target) {
  std::unordered_set<const Node*> awaited;
  std::map<std::string, Nodes> families;
  for (auto next = nodes.rbegin(); next != nodes.rend(); ++next) {
    const Node* node = *next;
    const auto* sizes = node->As<ir::ProductNode>();
    if (sizes || awaited.count(node)) awaited.insert(node->operands.begin(), node->operands.end());
    if (!sizes || awaited.count(node) || sizes->batch > 1 || sizes->in_full_precision ||
        IsUnfitForTiles(*sizes, target)) {
      continue;
    }
    const std::string left = ViewsOf(node->operands[0]), right = ViewsOf(node->operands[1]);
    if (left.empty() || right.empty()) continue;
    families[StrCat(sizes->m, "x", sizes->n, " ", left, " ", right)].push_back(node);
  }
  std::vector<Nodes> all;
  for (const auto& [key, family] : families) all.emplace_back(family.rbegin(), family.rend());
  return all;
}

// The tensors under the operands, stacked, under the same views.
Value Stacked(const Nodes& operands) {
  const int64_t count = operands.size();
  const auto* view = operands[0]->As<ir::ViewNode>();
  if (!view) {
    ir::Values pieces;
    for (const Node* operand : operands) pieces.emplace_back(operand, ir::Dims{operand->size});
    return Stack(pieces, 0);
  }
  Nodes sources;
  for (const Node* operand : operands) sources.push_back(operand->operands[0]);
  ir::Dims shape = {count}, strides = {sources[0]->size};
  for (const auto& axis : view->axes) {
    shape.push_back(axis.size);
    strides.push_back(axis.stride);
  }
  return Strided(Stacked(sources), shape, strides, view->offset);
}

void Join(const Nodes& products, const ir::Users& users, ir::Substitutions& substitutions) {
  ir::Graph::Current().ResumeOp(products[0]->origin);
  const ir::ProductNode& sizes = *products[0]->As<ir::ProductNode>();
  Nodes lefts, rights;
  for (const Node* product : products) {
    lefts.push_back(product->operands[0]);
    rights.push_back(product->operands[1]);
  }
  const Value batch = MatMul(Reshape(Stacked(lefts), {-1, sizes.m, sizes.k}),
                             Reshape(Stacked(rights), {-1, sizes.k, sizes.n}));
  // A cast that stays next to its product is done before the result is stored.
  const bool rounds = std::all_of(products.begin(), products.end(), [&](const Node* product) {
    const Node* user = users.HasOne(product) ? users.Of(product)[0] : nullptr;
    return user && user->Is(ir::MapOp::kCast) && user->dtype == lefts[0]->dtype;
  });
  for (size_t i = 0; i < products.size(); ++i) {
    substitutions[rounds ? users.Of(products[i])[0] : products[i]] =
        Pick(rounds ? Cast(batch, lefts[0]->dtype) : batch, 0, i).node();
  }
}

// For each number of the family's products, the size of the first batch to take from them.
std::vector<size_t> BatchSizes(const Nodes& family, const Target& target) {
  // The operands are kept until the last are ready, and will have left the cache by then.
  constexpr double kWaiting = 1.1;
  const int64_t bytes = ir::UnderViews(family[0]->operands[0])->bytes() +
                        ir::UnderViews(family[0]->operands[1])->bytes();
  Problem problem = ProblemOf(family[0], target);
  std::vector<double> times = {0};
  for (size_t count = 1; count <= std::min(family.size(), kLargestBatch); ++count) {
    if (count > 1 && !target.MayStoreExtra(12 * count * bytes)) break;
    problem.sizes.batch = count;
    const Tiling tiling = ChooseTiling(problem, target, /*may_split=*/true);
    times.push_back((EstimateTime(problem, tiling, target) + tiling.form->pace.launch / 2) *
                    (count > 1 ? kWaiting : 1));
  }
  std::vector<size_t> firsts(family.size() + 1, 1);
  std::vector<double> totals(family.size() + 1, 0);
  for (size_t left = 1; left <= family.size(); ++left) {
    const auto total = [&](size_t first) { return times[first] + totals[left - first]; };
    for (size_t first = 2; first <= std::min(left, times.size() - 1); ++first) {
      if (total(first) < total(firsts[left])) firsts[left] = first;
    }
    totals[left] = total(firsts[left]);
  }
  return firsts;
}

}  // namespace

Nodes BatchProducts(const Nodes& roots, const Target& target) {
  if (!target.is_gpu()) return roots;
  const ir::Users users(roots);
  ir::Substitutions substitutions;
  for (const Nodes& family : FamiliesOf(users.ancestors(), target)) {
    if (family.size() == 1) continue;
    const std::vector<size_t> firsts = BatchSizes(family, target);
    for (auto next = family.begin(); next != family.end();) {
      const size_t count = firsts[family.end() - next];
      if (count > 1) Join({next, next + count}, users, substitutions);
      next += count;
    }
  }
  return ir::Substitute(roots, substitutions);
}

}  // namespace tf_opencl::compiler
