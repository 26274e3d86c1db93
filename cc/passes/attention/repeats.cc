#include "cc/passes/attention/repeats.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "cc/ir/views.h"
#include "cc/schedule/index.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;

constexpr char kFree[] = "free";

bool Moves(const IndexSpace& space, const Index& index) {
  return std::any_of(index.terms.begin(), index.terms.end(), [&](const Index::Term& term) {
    const IndexSpace::Atom& atom = space.atom(term.atom);
    return atom.name == kFree || Moves(space, atom.numerator);
  });
}

// Whether the elements, as [before, count, after], are the same along the middle axis.
bool IsRepeated(const Node* root, int64_t count, int64_t after) {
  // Rather than follow a long history, take it to differ.
  constexpr size_t kMostSteps = 256;
  IndexSpace space;
  const Index before = space.Variable("before", root->size / (count * after));
  const Index start = (before * count + space.Variable(kFree, count)) * after;
  std::vector<std::pair<const Node*, Index>> pending = {
      {root, start + space.Variable("after", after)}};
  std::set<std::pair<const Node*, std::string>> seen;
  while (!pending.empty()) {
    const auto [node, index] = pending.back();
    pending.pop_back();
    if (!Moves(space, index) || !seen.emplace(node, index.Key()).second) continue;
    if (seen.size() > kMostSteps) return false;
    if (const auto* view = node->As<ir::ViewNode>()) {
      const Position position = space.InSource(*view, index);
      for (const Bound& bound : position.bounds) {
        if (Moves(space, bound.index)) return false;
      }
      pending.emplace_back(node->operands[0], position.index);
    } else if (node->As<ir::MapNode>()) {
      for (const Node* operand : node->operands) pending.emplace_back(operand, index);
    } else {
      return false;
    }
  }
  return true;
}

// The largest divisor of `n` that passes, or else 1.
template <typename Test>
int64_t LargestDivisor(int64_t n, const Test& passes) {
  for (int64_t rest = 1; rest < n; ++rest) {
    if (n % rest == 0 && passes(n / rest)) return n / rest;
  }
  return 1;
}

}  // namespace

Repeats::Repeats(const ir::Value& matrices) {
  const Node* node = matrices.node();
  const int64_t batch = matrices.dim(0);
  inner_ =
      LargestDivisor(batch, [&](int64_t n) { return IsRepeated(node, n, node->size / batch); });
  outer_ = LargestDivisor(batch / inner_,
                          [&](int64_t n) { return IsRepeated(node, n, node->size / n); });
  distinct_ = batch / (outer_ * inner_);
}

ir::Value Repeats::Dropped(const ir::Value& matrices) const {
  return SliceAxis(matrices, 0, 0, distinct_, inner_);
}

ir::Value Repeats::Restored(const ir::Value& matrices) const {
  const int64_t size = matrices.size() / distinct_;
  return Reshape(ir::Strided(matrices, {outer_, distinct_, inner_, size}, {0, size, 0, 1}),
                 ir::WithDim(matrices.shape(), 0, outer_ * distinct_ * inner_));
}

}  // namespace tf_opencl::compiler
