// An unrolled loop leaves many small products, and most needn't be done step by step. Products by
// the same matrix that don't depend on each other become one with more rows. A sum of products,
// such as the gradient of that matrix, becomes one with a longer k.

#include <algorithm>
#include <map>
#include <tuple>

#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/passes/passes.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;
using ir::Nodes;
using ir::Value;

// Gathering the operands costs a launch or two.
constexpr size_t kMinProducts = 4;
// A product with more rows fills a device by itself.
constexpr int64_t kMaxRows = 1024;

const ir::ProductNode* AsPlainProduct(const Node* node) {
  const auto* product = node->As<ir::ProductNode>();
  return product && product->batch == 1 && !product->in_full_precision ? product : nullptr;
}

Value Left(const Node* node) {
  return {node->operands[0], {AsPlainProduct(node)->m, AsPlainProduct(node)->k}};
}

Value Right(const Node* node) {
  return {node->operands[1], {AsPlainProduct(node)->k, AsPlainProduct(node)->n}};
}

// Large left operands must cost less to copy than the right one does to read again.
bool IsWorthStacking(const ir::ProductNode& product) {
  constexpr int64_t kLarge = 1 << 20;
  return product.m <= kMaxRows && (product.m * product.k < kLarge || 2 * product.m < product.n);
}

// Those of `family` whose operands depend on none of it.
Nodes Independent(const Nodes& nodes, const Nodes& family) {
  std::vector<bool> follows(nodes.back()->id + 1);
  for (const Node* member : family) follows[member->id] = true;
  const auto has_following_operand = [&](const Node* node) {
    return std::any_of(node->operands.begin(), node->operands.end(),
                       [&](auto* operand) { return follows[operand->id]; });
  };
  for (const Node* node : nodes)
    follows[node->id] = follows[node->id] || has_following_operand(node);
  Nodes independent = family;
  independent.erase(std::remove_if(independent.begin(), independent.end(), has_following_operand),
                    independent.end());
  return independent;
}

// Merges one family at most, as that changes what depends on what.
ir::Substitutions StackRows(const Nodes& roots) {
  const Nodes nodes = ir::Ancestors(roots);
  std::map<std::pair<int, int64_t>, Nodes> families;
  for (const Node* node : nodes) {
    const auto* product = AsPlainProduct(node);
    if (product && IsWorthStacking(*product))
      families[{node->operands[1]->id, product->k}].push_back(node);
  }
  for (const auto& [key, family] : families) {
    if (family.size() < kMinProducts) continue;
    const Nodes members = Independent(nodes, family);
    if (members.size() < kMinProducts) continue;
    ir::Graph::Current().ResumeOp(members[0]->origin);
    ir::Values rows;
    for (const Node* member : members) rows.push_back(Left(member));
    const Value merged = MatMul(Concat(rows, 0), Right(members[0]));
    ir::Substitutions substitutions;
    int64_t first = 0;
    for (const Node* member : members) {
      substitutions[member] = SliceAxis(merged, 0, first, Left(member).dim(0)).node();
      first += Left(member).dim(0);
    }
    return substitutions;
  }
  return {};
}

// The terms of a sum whose partial sums nobody else reads, in the order in which they were made.
Nodes TermsOf(const Node* sum, const ir::Users& users) {
  Nodes terms;
  for (Nodes pending = sum->operands; !pending.empty();) {
    const Node* term = pending.back();
    pending.pop_back();
    if (term->Is(ir::MapOp::kAdd) && users.HasOne(term)) {
      pending.insert(pending.end(), term->operands.begin(), term->operands.end());
    } else {
      terms.push_back(term);
    }
  }
  std::sort(terms.begin(), terms.end(), [](auto* a, auto* b) { return a->id < b->id; });
  return terms;
}

// Joins the columns of matrices, in a copy that is laid out as they are.
Value SideBySide(ir::Values matrices) {
  const auto* view = matrices[0].node()->As<ir::ViewNode>();
  if (!view || view->axes.empty() || view->axes.back().stride == 1) return Concat(matrices, 1);
  for (Value& matrix : matrices) matrix = SwapAxes(matrix, 0, 1);
  return SwapAxes(Concat(matrices, 0), 0, 1);
}

// Null if the sum has too few products, or sums of columns such as a bias's gradient.
const Node* MergeSum(const Node* sum, const ir::Users& users) {
  ir::Values lefts, rights, columns;
  Nodes products, column_sums, others;
  for (const Node* term : TermsOf(sum, users)) {
    const auto* product = users.HasOne(term) ? AsPlainProduct(term) : nullptr;
    const auto* reduce = users.HasOne(term) ? term->As<ir::ReduceNode>() : nullptr;
    // Copying the operands must cost less than storing the product.
    if (product && product->k * (product->m + product->n) <= product->m * product->n &&
        (lefts.empty() ||
         (product->m == lefts[0].dim(0) && Left(term).dtype() == lefts[0].dtype()))) {
      products.push_back(term);
      lefts.push_back(Left(term));
      rights.push_back(Right(term));
    } else if (reduce && reduce->reduction == ir::Reduction::kSum && reduce->outer == 1 &&
               reduce->inner > 1 && reduce->length <= kMaxRows) {
      column_sums.push_back(term);
      columns.emplace_back(term->operands[0], ir::Dims{reduce->length, reduce->inner});
    } else {
      others.push_back(term);
    }
  }
  if (products.size() < kMinProducts && column_sums.size() < kMinProducts) return nullptr;
  ir::Graph::Current().ResumeOp(sum->origin);
  if (products.size() >= kMinProducts)
    products = {MatMul(SideBySide(lefts), Concat(rights, 0)).node()};
  if (column_sums.size() >= kMinProducts) column_sums = {Sum(Concat(columns, 0), {0}).node()};
  Value total;
  for (const Nodes* terms : {&products, &column_sums, &others}) {
    for (const Node* term : *terms)
      total = total ? total + Value(term, {term->size}) : Value(term, {term->size});
  }
  return total.node();
}

// The gradient of a matrix that was broadcast over a batch. Null for any other node.
const Node* MergeBatchSum(const Node* sum, const ir::Users& users) {
  const auto* reduce = sum->As<ir::ReduceNode>();
  if (!reduce || reduce->reduction != ir::Reduction::kSum) return nullptr;
  const Node* term = sum->operands[0];
  // Products of halves need no rounding once they are never stored. Any other cast is the user's.
  if (term->Is(ir::MapOp::kCast) && ir::IsHalf(term->operands[0]->dtype) && users.HasOne(term)) {
    const Node* rounded = term->operands[0];
    if (rounded->Is(ir::MapOp::kCast) && users.HasOne(rounded) &&
        rounded->operands[0]->As<ir::ProductNode>() &&
        rounded->operands[0]->operands[0]->dtype == rounded->dtype) {
      term = rounded->operands[0];
    }
  }
  const auto* product = term->As<ir::ProductNode>();
  if (!product || product->in_full_precision || !users.HasOne(term) || term->dtype != sum->dtype ||
      reduce->inner != product->m * product->n)
    return nullptr;
  ir::Graph::Current().ResumeOp(term->origin);
  const Value left(term->operands[0], {reduce->outer, reduce->length, product->m, product->k});
  const Value right(term->operands[1], {reduce->outer, reduce->length * product->k, product->n});
  return MatMul(Reshape(SwapAxes(left, 1, 2), {reduce->outer, product->m, -1}), right).node();
}

ir::Substitutions JoinSums(const Nodes& roots) {
  const ir::Users users(roots);
  ir::Substitutions substitutions;
  for (const Node* node : users.ancestors()) {
    const Node* user = users.HasOne(node) ? users.Of(node)[0] : nullptr;
    const bool ends_sum = node->Is(ir::MapOp::kAdd) && !(user && user->Is(ir::MapOp::kAdd));
    const Node* merged = ends_sum ? MergeSum(node, users) : MergeBatchSum(node, users);
    if (merged) substitutions[node] = merged;
  }
  return substitutions;
}

}  // namespace

Nodes MergeProducts(const Nodes& given, const Target&) {
  Nodes roots = ir::Substitute(given, JoinSums(given));
  for (ir::Substitutions next; !(next = StackRows(roots)).empty();)
    roots = ir::Substitute(roots, next);
  return roots;
}

}  // namespace tf_opencl::compiler
