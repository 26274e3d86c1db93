#include "cc/passes/attention/scores.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "cc/ir/graph.h"
#include "cc/ir/views.h"
#include "cc/schedule/reduce_layout.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;
using ir::Nodes;

// Bounds the recursion, and the code that is repeated for each score.
constexpr int kMaxSteps = 48;
constexpr size_t kMaxNodes = 128;

bool ReducesRows(const Node* node, ir::Reduction reduction) {
  const auto* reduce = node->As<ir::ReduceNode>();
  return reduce && reduce->reduction == reduction && reduce->inner == 1;
}

// The reduction of its own first operand that `node` has as its second, or null.
const Node* OwnReduction(const Node* node, ir::MapOp op, ir::Reduction reduction) {
  if (!node->Is(op) || !node->operands[1]->As<ir::ViewNode>()) return nullptr;
  const Node* result = node->operands[1]->operands[0];
  const bool fits = ReducesRows(result, reduction) && result->operands[0] == node->operands[0] &&
                    SpreadsResult({node->operands[1]}, *result->As<ir::ReduceNode>());
  return fits ? result : nullptr;
}

// The first product that `node` is made of, element for element.
const Node* FirstProduct(const Node* node, std::unordered_map<const Node*, bool>& seen) {
  if (node->As<ir::ProductNode>()) return node;
  if (!node->As<ir::MapNode>() && !node->As<ir::ViewNode>()) return nullptr;
  if (seen.size() > kMaxNodes || !seen.emplace(node, true).second) return nullptr;
  for (const Node* operand : node->operands) {
    if (operand->size != node->size) continue;
    if (const Node* product = FirstProduct(operand, seen)) return product;
  }
  return nullptr;
}

std::optional<Scores> AsSoftmaxOfProduct(const Node* node) {
  const Node* total = OwnReduction(node, ir::MapOp::kDiv, ir::Reduction::kSum);
  if (!total || node->dtype != ir::DType::kFloat32) return std::nullopt;
  const Node* powers = node->operands[0];
  if (!powers->Is(ir::MapOp::kCall) || powers->As<ir::MapNode>()->function != "exp") {
    return std::nullopt;
  }
  const Node* largest = OwnReduction(powers->operands[0], ir::MapOp::kSub, ir::Reduction::kMax);
  if (!largest || largest->size != total->size) return std::nullopt;
  std::unordered_map<const Node*, bool> seen;
  const Node* product = FirstProduct(largest->operands[0], seen);
  if (!product) return std::nullopt;
  const int64_t batch = product->As<ir::ProductNode>()->batch;
  if (total->size % batch != 0) return std::nullopt;
  return Scores{
      batch, total->size / batch, node->size / total->size, largest->operands[0], largest, total,
      node};
}

class Explorer {
 public:
  Explorer(Scores& scores, const ir::Users& users) : scores_(scores), users_(users) {}

  // Whether all that follows from the softmax can do without its elements in memory.
  bool Explore() {
    if (!ComesFromProduct(scores_.logits, false, 0) || !Add(scores_.softmax, false)) return false;
    for (size_t i = 0; i < found_.size(); ++i) {
      if (found_.size() > kMaxNodes || !Follow(found_[i])) return false;
    }
    for (const Node* node : found_) {
      for (const Node* user : users_.Of(node)) {
        if (!scores_.Contains(user) && !NoteUser(node, user)) return false;
        if (scores_.Contains(user) && user->As<ir::ProductNode>()) return false;
      }
    }
    std::sort(scores_.readers.begin(), scores_.readers.end(),
              [](const auto& a, const auto& b) { return a.product->id < b.product->id; });
    return true;
  }

 private:
  std::pair<int64_t, int64_t> RowsAndColumns(bool transposed) const {
    return transposed ? std::pair(scores_.keys, scores_.queries)
                      : std::pair(scores_.queries, scores_.keys);
  }

  // Whether `view` swaps the axes of its source, which is `transposed` or not.
  bool Transposes(const Node* view, bool transposed) const {
    if (!view->As<ir::ViewNode>() || view->operands[0]->size != scores_.softmax->size) return false;
    const auto [rows, columns] = RowsAndColumns(transposed);
    return SwapAxes(ir::Value(view->operands[0], {scores_.batch, rows, columns}), 1, 2).node() ==
           view;
  }

  bool ComesFromProduct(const Node* node, bool transposed, int steps) {
    if (const auto* product = node->As<ir::ProductNode>()) {
      return product->batch == scores_.batch &&
             std::pair(product->m, product->n) == RowsAndColumns(transposed);
    }
    const auto [entry, is_new] = comes_from_product_.try_emplace({node, transposed}, false);
    if (!is_new || steps > kMaxSteps) return entry->second;
    const bool turns = Transposes(node, !transposed);
    if (!turns && !node->As<ir::MapNode>()) return false;
    return entry->second =
               std::any_of(node->operands.begin(), node->operands.end(), [&](const Node* operand) {
                 return ComesFromProduct(operand, transposed != turns, steps + 1);
               });
  }

  // Fails for a node that is needed both ways round.
  bool Add(const Node* node, bool transposed) {
    const auto [entry, is_new] = scores_.is_transposed.try_emplace(node, transposed);
    if (is_new) found_.push_back(node);
    return entry->second == transposed;
  }

  bool Follow(const Node* node) {
    const bool transposed = scores_.is_transposed.at(node);
    if (!node->As<ir::ProductNode>()) {
      const bool inside = transposed != (node->As<ir::ViewNode>() != nullptr);
      for (const Node* operand : node->operands) {
        if (ComesFromProduct(operand, inside, 0) && !Add(operand, inside)) return false;
      }
    }
    for (const Node* user : users_.Of(node)) {
      if (!user) return false;
      const bool turns = Transposes(user, transposed);
      if ((turns || user->As<ir::MapNode>()) && !Add(user, transposed != turns)) return false;
    }
    return true;
  }

  const Node* ResultOf(const Node* product) const {
    const Nodes& users = users_.Of(product);
    const bool is_rounded = users.size() == 1 && users[0] && users[0]->Is(ir::MapOp::kCast) &&
                            users[0]->dtype == product->operands[0]->dtype;
    return is_rounded ? users[0] : product;
  }

  bool NoteUser(const Node* node, const Node* user) {
    const bool transposed = scores_.is_transposed.at(node);
    if (user == scores_.largest || user == scores_.total) return true;
    if (ReducesRows(user, ir::Reduction::kSum)) {
      scores_.sums.push_back(user);
      return !transposed && user->size == scores_.total->size;
    }
    const auto* product = user->As<ir::ProductNode>();
    if (!product || product->batch != scores_.batch) return false;
    const int side = user->operands[1] == node;
    scores_.readers.push_back({user, side, transposed == (side == 1), ResultOf(user)});
    const auto shape = side ? std::pair(product->k, product->n) : std::pair(product->m, product->k);
    return shape == RowsAndColumns(transposed) && !scores_.Contains(user->operands[!side]);
  }

  Scores& scores_;
  const ir::Users& users_;
  Nodes found_;
  std::map<std::pair<const Node*, bool>, bool> comes_from_product_;
};

}  // namespace

ir::Value Scores::Upright(const Node* node, bool transposed) const {
  return transposed ? SwapAxes(ir::Value(node, {batch, keys, queries}), 1, 2)
                    : ir::Value(node, shape());
}

std::vector<Scores> FindScores(const Nodes& roots) {
  std::vector<Scores> found;
  std::optional<ir::Users> users;
  for (const Node* node : ir::Ancestors(roots)) {
    std::optional<Scores> scores = AsSoftmaxOfProduct(node);
    if (!scores) continue;
    if (!users) users.emplace(roots);
    if (Explorer(*scores, *users).Explore()) found.push_back(std::move(*scores));
  }
  return found;
}

ir::Value RowsOf(const Node* product, int side) {
  const ir::ProductNode& sizes = *product->As<ir::ProductNode>();
  if (side == 0) return {product->operands[0], {sizes.batch, sizes.m, sizes.k}};
  return SwapAxes(ir::Value(product->operands[1], {sizes.batch, sizes.k, sizes.n}), 1, 2);
}

}  // namespace tf_opencl::compiler
