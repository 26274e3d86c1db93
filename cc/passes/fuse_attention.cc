// Replaces attention and its gradients with chains, which store no scores, wherever that pays.
//
// The forward pass is one chain, which works out the softmax as it goes. The backward pass
// computes the scores again: in one chain that owns the queries, for their gradient, and in one
// that owns the keys, for theirs and the values'. So no two work-groups add to the same element.

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <vector>

#include "cc/base/strings.h"
#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/passes/attention/formula.h"
#include "cc/passes/attention/masks.h"
#include "cc/passes/attention/reach.h"
#include "cc/passes/passes.h"
#include "cc/schedule/chain/matrix.h"
#include "cc/schedule/chain/tiling.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;
using ir::Nodes;
using ir::Value;
using Readers = std::vector<Scores::Reader>;

// What one chain takes at most.
constexpr size_t kMaxInner = 2, kMaxStored = 24;
constexpr int kMaxCost = 160;

bool IsForced(const Target& target) {
  return StartsWith(target.tiling, "chain") || target.fused_attention.value_or(false);
}

// Finding what to skip takes a few launches.
bool PaysToSkip(const Scores& scores, const Target& target) {
  constexpr int64_t kLeastBlocks = 4, kLeastScoresOnCore = 1 << 17;
  const int64_t shorter = std::min(scores.queries, scores.keys);
  if (IsForced(target)) return shorter > ir::ChainNode::kBlock;
  return shorter >= kLeastBlocks * ir::ChainNode::kBlock &&
         scores.softmax->size >= kLeastScoresOnCore * std::min(target.chip.cores, 128);
}

// The bits of all `layers` may wait for the backward pass together. Whoever asks for fused
// attention wants its memory linear in the length, and gets no more bits than three matrices of
// float32 have.
int64_t MaskBytes(const Scores& scores, int layers, const Target& target) {
  const Scores::Reader& reader = scores.readers[0];
  const int64_t linear = 3 * sizeof(float) * reader.product->size;
  return std::max(linear, IsForced(target) ? 0 : target.chip.global_memory / 16 / layers);
}

bool Pays(const Scores& scores, ir::DType stored, const Form& form, const Target& target) {
  if (IsForced(target)) return true;
  if (target.fused_attention) return false;
  // Shorter sides would leave most of a tile empty.
  if (std::min(scores.queries, scores.keys) < 32) return false;
  // Without matrix units, computing the scores three times is slower than storing them.
  const int64_t bytes = scores.softmax->size * ir::SizeOf(stored);
  return form.unit || bytes >= target.chip.global_memory / 32;
}

// Copies formulas, with a placeholder for each node that they take from outside.
class Enclosure {
 public:
  const Nodes& operands() const { return operands_; }

  void AddOperand(const Node* node) {
    if (Add(node, {static_cast<int>(operands_.size()), true})) operands_.push_back(node);
  }
  void AddSupplied(const Node* node) { Add(node, {supplied_++, false}); }

  ir::ChainNode Close(ir::ChainNode chain) {
    for (auto& [scores, own, passing] : chain.inner) {
      scores = Copy(scores);
      own = Copy(own);
      passing = Copy(passing);
    }
    for (ir::ChainNode::Outer& outer : chain.outer) {
      outer.weights = Copy(outer.weights);
      outer.passing = Copy(outer.passing);
    }
    if (chain.softmax) {
      chain.logits = Copy(chain.logits);
      chain.softmax = Copy(chain.softmax);
    }
    for (auto& [truth, words] : chain.masks) {
      truth = Copy(truth);
      words = Copy(words);
    }
    if (chain.reach) chain.reach = Copy(chain.reach);
    return chain;
  }

 private:
  bool Add(const Node* node, ir::PlaceholderNode placeholder) {
    return copies_.emplace(node, ir::AddNode(placeholder, node->dtype, node->size)).second;
  }

  Value Copy(const Value& matrix) { return {Copy(matrix.node()), matrix.shape()}; }
  const Node* Copy(const Node* node) {
    if (const auto made = copies_.find(node); made != copies_.end()) return made->second;
    Nodes operands;
    for (const Node* operand : node->operands) operands.push_back(Copy(operand));
    return copies_[node] = ir::AddNode(node->detail, node->dtype, node->size, operands);
  }

  std::unordered_map<const Node*, const Node*> copies_;
  Nodes operands_;
  int supplied_ = 0;
};

class Rewriter {
 public:
  Rewriter(const Scores& scores, int64_t mask_bytes, const Target& target)
      : scores_(scores),
        target_(target),
        stored_(scores.readers[0].product->operands[0]->dtype),
        plain_(scores, stored_, scores.softmax),
        masks_(scores, mask_bytes) {}

  // Empty if the scores are better stored after all.
  ir::Substitutions Rewrite() && {
    const auto forward =
        std::find_if(scores_.readers.begin(), scores_.readers.end(), [&](const auto& reader) {
          return reader.sums_over_keys && Cofactors(WeightsOf(reader), {scores_.softmax}, scores_);
        });
    if (forward == scores_.readers.end()) return {};
    if (PaysToSkip(scores_, target_)) FindReach();
    if (!AddChain({*forward}, plain_, /*is_forward=*/true)) return {};
    for (const Node* sum : scores_.sums) {
      if (!ReplaceSum(sum, *forward)) return {};
    }
    Formulas recomputed(scores_, stored_, RecomputedSoftmax());
    for (bool sums_over_keys : {true, false}) {
      Readers readers;
      for (const Scores::Reader& reader : scores_.readers) {
        if (reader.sums_over_keys == sums_over_keys && &reader != &*forward)
          readers.push_back(reader);
      }
      if (readers.size() == 2 && AddChain(readers, recomputed)) continue;
      for (const Scores::Reader& reader : readers) {
        if (!AddChain({reader}, recomputed)) return {};
      }
    }
    return std::move(substitutions_);
  }

 private:
  const Node* WeightsOf(const Scores::Reader& reader) {
    return plain_.Of(reader.product->operands[reader.side]);
  }

  // The other operand, with a row for each position that is summed over.
  static Value MatrixOf(const Scores::Reader& reader) {
    return SwapAxes(RowsOf(reader.product, !reader.side), 1, 2);
  }

  // The matrix of a product of scores that has a row for each key, or else for each query.
  Value FactorOf(const Node* product, bool for_keys) const {
    return RowsOf(product, for_keys != scores_.is_transposed.at(product));
  }

  Value ForEachQuery(const Node* node) const { return {node, {scores_.batch, scores_.queries, 1}}; }

  const Node* RecomputedSoftmax() {
    const Value logits(plain_.Of(scores_.logits), scores_.shape());
    return ir::Builtin("softmax_of", {logits, ForEachQuery(scores_.largest), log_total_}).node();
  }

  void FindReach() {
    const Node* logits = plain_.Of(scores_.logits);
    const Nodes products = IngredientsOf({logits}, scores_).scores;
    if (products.size() != 1) return;
    reach_ = Reach::Of(scores_, logits, FactorOf(products[0], /*for_keys=*/false),
                       FactorOf(products[0], /*for_keys=*/true));
  }

  // The gradient of a softmax needs sum(weights * (gradient x values^T)) for each query. That is
  // sum(gradient * output), which has no scores in it.
  bool ReplaceSum(const Node* sum, const Scores::Reader& forward) {
    const Node* term = plain_.Of(sum->operands[0]);
    const Nodes variables = IngredientsOf({term}, scores_).scores;
    if (variables.size() != 2 || sum->dtype != ir::DType::kFloat32) return false;
    const Node* product = variables[variables[0] == scores_.softmax];
    if (Cofactors(term, {scores_.softmax, product}, scores_) !=
            Cofactors(WeightsOf(forward), {scores_.softmax}, scores_) ||
        !AreSame(FactorOf(product, /*for_keys=*/true), MatrixOf(forward))) {
      return false;
    }
    substitutions_[sum] = Sum(FactorOf(product, /*for_keys=*/false) * output_, {2}).node();
    return true;
  }

  // Null if one kernel can't take that much.
  const Node* MakeChain(const Readers& readers, Formulas& formulas, bool is_forward) {
    ir::ChainNode chain{scores_.batch, scores_.queries, scores_.keys, !readers[0].sums_over_keys};
    Nodes expressions;
    ir::Values matrices;
    const auto take = [&](const Value& matrix) {
      if (reach_) reach_->RequireFinite(matrix);
      return matrices.emplace_back(WithLayout(matrix));
    };
    bool skips = reach_.has_value();
    for (const Scores::Reader& reader : readers) {
      const Node* weights = formulas.Of(reader.product->operands[reader.side]);
      skips = skips && VanishesWith(weights, formulas.Of(scores_.softmax));
      expressions.push_back(masks_.Marked(weights));
      chain.outer.push_back({expressions.back(), take(MatrixOf(reader)), reader.result->dtype});
    }
    if (is_forward) {
      chain.softmax = scores_.softmax;
      chain.logits = expressions.emplace_back(masks_.Marked(formulas.Of(scores_.logits)));
    }
    const Ingredients ingredients = IngredientsOf(expressions, scores_);
    for (const Node* product : ingredients.scores) {
      if (product == chain.softmax) continue;
      chain.inner.push_back({product, take(FactorOf(product, chain.owns_keys)),
                             take(FactorOf(product, !chain.owns_keys))});
    }
    Nodes stored;
    for (const Node* node : ingredients.stored) {
      const bool is_mask = masks_.IsMark(node);
      if (is_mask) chain.masks.push_back({node, masks_.WordsOf(node, chain.owns_keys).node()});
      stored.push_back(is_mask ? ir::UnderViews(chain.masks.back().words) : node);
    }
    if (skips) {
      const Reach::Formula reach = reach_->For(chain.owns_keys);
      chain.reach = reach.node;
      stored.insert(stored.end(), reach.stored.begin(), reach.stored.end());
    }
    for (const Value& matrix : matrices) {
      if (matrix.dtype() != stored_) return nullptr;
      stored.push_back(SourceOf(matrix));
    }
    const size_t tensors = std::count_if(stored.begin(), stored.end(),
                                         [](const Node* node) { return node->size > 1; });
    if (chain.inner.size() > kMaxInner || tensors > kMaxStored || ingredients.cost > kMaxCost)
      return nullptr;

    Enclosure enclosure;
    for (const Node* node : ingredients.scores) enclosure.AddSupplied(node);
    for (const auto& mask : chain.masks) enclosure.AddSupplied(mask.truth);
    for (const Node* node : stored) enclosure.AddOperand(node);
    return ir::AddNode(enclosure.Close(chain), ir::DType::kUint8, 0, enclosure.operands());
  }

  bool AddChain(const Readers& readers, Formulas& formulas, bool is_forward = false) {
    ir::Graph::Current().ResumeOp(readers[0].product->origin);
    const Node* call = MakeChain(readers, formulas, is_forward);
    if (!call) return false;
    const ir::ChainNode& chain = *call->As<ir::ChainNode>();
    const std::optional<ChainTiling> tiling = ChooseTiling(chain, target_);
    if (!tiling || !Pays(scores_, stored_, *tiling->form, target_)) return false;

    ir::Values results;
    for (int i = 0; i < chain.num_results(); ++i) {
      const Node* result = ir::ResultOf(call, i);
      results.push_back(
          Reshape(Value(result, {result->size}), {chain.batch, chain.own_size(), -1}));
    }
    for (size_t i = 0; i < readers.size(); ++i) {
      const Value result = SliceAxis(results[i], 2, 0, MatrixOf(readers[i]).dim(2));
      substitutions_[readers[i].result] =
          (readers[i].side ? SwapAxes(result, 1, 2) : result).node();
      if (is_forward) output_ = result;
    }
    if (is_forward) {
      log_total_ = results[2];
      substitutions_[scores_.largest] = results[1].node();
      substitutions_[scores_.total] = ir::Builtin("exp2", {log_total_}).node();
    }
    return true;
  }

  const Scores& scores_;
  const Target& target_;
  const ir::DType stored_;
  Formulas plain_;
  Masks masks_;
  std::optional<Reach> reach_;
  Value output_, log_total_;
  ir::Substitutions substitutions_;
};

bool MakesCycle(const Nodes& roots, const ir::Substitutions& substitutions) {
  enum State : char { kNew, kOpen, kDone };
  std::vector<State> states(ir::Graph::Current().num_nodes(), kNew);
  for (Nodes pending = roots; !pending.empty();) {
    const Node* node = pending.back();
    if (states[node->id] != kNew) {
      states[node->id] = kDone;
      pending.pop_back();
      continue;
    }
    states[node->id] = kOpen;
    const auto substitute = substitutions.find(node);
    for (const Node* next :
         substitute == substitutions.end() ? node->operands : Nodes{substitute->second}) {
      if (states[next->id] == kOpen) return true;
      if (states[next->id] == kNew) pending.push_back(next);
    }
  }
  return false;
}

}  // namespace

Nodes FuseAttention(const Nodes& roots, const Target& target) {
  ir::Substitutions substitutions;
  const std::vector<Scores> found = FindScores(roots);
  for (const Scores& scores : found) {
    if (scores.readers.empty()) continue;
    ir::Substitutions own =
        Rewriter(scores, MaskBytes(scores, found.size(), target), target).Rewrite();
    substitutions.merge(own);
  }
  // A chain may need what only a part of it gives, such as values made from the largest logits.
  if (substitutions.empty() || MakesCycle(roots, substitutions)) return roots;
  return ir::Substitute(roots, substitutions);
}

}  // namespace tf_opencl::compiler
