// Cuts a sum down the columns of a product or a stencil into the parts that its work-groups have.
// Fusion can then take them in the epilogue, and the elements need not be read again.

#include <unordered_set>

#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/passes/deviations.h"
#include "cc/passes/passes.h"
#include "cc/schedule/column_sums.h"
#include "cc/schedule/reduce_layout.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;
using ir::Value;

bool AnyDependsOn(ir::Nodes pending, const Node* head) {
  std::unordered_set<const Node*> seen;
  while (!pending.empty()) {
    const Node* node = pending.back();
    pending.pop_back();
    if (node == head) return true;
    if (node->id > head->id && seen.insert(node).second)
      pending.insert(pending.end(), node->operands.begin(), node->operands.end());
  }
  return false;
}

// The node whose epilogue could compute `term`, or null.
const Node* HeadOf(const Node* term) {
  const Node* head = nullptr;
  ir::Nodes others;
  std::unordered_set<const Node*> seen;
  for (ir::Nodes pending = {term}; !pending.empty();) {
    const Node* node = pending.back();
    pending.pop_back();
    if (!seen.insert(node).second) continue;
    if (node->As<ir::MapNode>()) {
      pending.insert(pending.end(), node->operands.begin(), node->operands.end());
    } else if (!HasEpilogue(node)) {
      others.push_back(node);
    } else if (!head || node->id > head->id) {
      head = node;
    }
  }
  return head && !AnyDependsOn(others, head) ? head : nullptr;
}

const Node* Cut(const Node* node, const Target& target) {
  // A smaller sum is a single kernel, which may do the work of its readers too.
  constexpr int64_t kLarge = 1 << 20;
  const auto* whole = node->As<ir::ReduceNode>();
  if (!whole || whole->inner == 1 || whole->parts > 1 ||
      (node->operands[0]->size < kLarge && ChooseParts(*whole, target) == 1)) {
    return node;
  }
  const std::optional<Deviations> deviations = AsDeviations(node);
  const Node* term = deviations ? deviations->x : node->operands[0];
  const Node* head = HeadOf(term);
  ir::ReduceNode split = *whole;
  split.parts = head ? PartsInEpilogue(node, head, target) : 0;
  if (split.parts == 0) return node;
  const Value sums = ReduceParts(split, term);
  if (!deviations) return Sum(sums, {1}).node();

  // Each part measures from its own mean, and its mean from the center.
  const int64_t length = split.length / split.parts;
  const Value offsets = sums * ir::Scalar(1.0 / length, sums.dtype()) -
                        Value(deviations->center, {split.outer, 1, split.inner});
  if (!deviations->squared) return (Sum(offsets, {1}) * length).node();
  split.method = ir::ReduceNode::Method::kCentered;
  return (Sum(ReduceParts(split, term), {1}) + Sum(Square(offsets), {1}) * length).node();
}

}  // namespace

ir::Nodes SumInEpilogues(const ir::Nodes& roots, const Target& target) {
  if (!target.is_gpu()) return roots;
  return ir::Rewrite(roots, [&](const Node* node) { return Cut(node, target); });
}

}  // namespace tf_opencl::compiler
