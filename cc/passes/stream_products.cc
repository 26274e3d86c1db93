// Turns a product of few rows, as in decoding, into a stream. That takes in what would otherwise
// need launches or memory of its own: the conversion of its weights, the normalisation or softmax
// of its rows, the product before that softmax, and a gate's second product.

#include <algorithm>
#include <map>
#include <set>

#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/passes/passes.h"
#include "cc/passes/stream/cutter.h"
#include "cc/passes/stream/thin.h"
#include "cc/schedule/occupancy.h"
#include "cc/schedule/product/problem.h"
#include "cc/schedule/stream/formula.h"
#include "cc/schedule/stream/layout.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;

// The instructions for its stages and rows that every work-group may spend before it starts.
constexpr int64_t kMostPreparation = 1 << 20;
constexpr int kMostCostOfWeight = 160, kMostCostOfRow = 256;

const ir::ProductNode& SizesOf(const Node* product) { return *product->As<ir::ProductNode>(); }

class Streamer {
 public:
  Streamer(const ir::Users& users, const std::vector<Lineage>& lineages, const Target& target)
      : users_(users), target_(target), lineages_(lineages) {
    for (const Node* node : users.ancestors()) {
      if (IsThin(node)) columns_[node->operands[0]] += SizesOf(node).n;
    }
  }

  ir::Substitutions Run() {
    ir::Substitutions streams;
    const ir::Nodes& nodes = users_.ancestors();
    for (auto next = nodes.rbegin(); next != nodes.rend(); ++next) {
      if (!IsEnd(*next)) continue;
      ir::Graph::Current().ResumeOp(Of(*next).producer->origin);
      if (const Node* stream = Stream(*next)) streams[*next] = stream;
    }
    return streams;
  }

 private:
  const Lineage& Of(const Node* node) const { return lineages_[node->id]; }

  // Whether a stream should reach as far as `node`. Any more is an ordinary epilogue.
  bool IsEnd(const Node* node) const {
    const ir::Nodes& products = Of(node).products;
    if (products.empty() || products.size() > 2) return false;
    for (const Node* product : products) {
      if (!IsThin(product) || taken_.count(product)) return false;
    }
    if (node == products[0]) return true;
    const Node* statistic = Of(products[0]->operands[0]).statistic;
    bool joins = true, needs_statistic = false;
    for (const Node* operand : node->operands) {
      joins &= Of(operand).products.size() < products.size();
      needs_statistic |= statistic && Of(operand).statistic == statistic;
    }
    return joins || needs_statistic;
  }

  Cutter::Options OptionsForWeights() const {
    // The checks of all weights' groups can share one launch, which among many streams costs less
    // than each waiting for its own.
    constexpr size_t kManyStreams = 8;
    return {!target_.is_repeated && columns_.size() >= kManyStreams,
            target_.chip.has_denormals && target_.family->has_quick_denormals};
  }

  // Weights that many products read, as in an unrolled loop, are better computed once.
  bool HasManyReaders(const Node* weights) const {
    constexpr size_t kMany = 8;
    return users_.Of(weights).size() > kMany;
  }

  const Node* Stream(const Node* end) {
    const Node* product = Of(end).products[0];
    const Lineage& lineage = Of(product->operands[0]);
    for (Reach weights : {Reach::kExpressions, Reach::kViews}) {
      if (weights > Reach::kViews && HasManyReaders(product->operands[1])) continue;
      for (Reach rows : {Reach::kProduct, Reach::kStatistics, Reach::kViews}) {
        if (rows == Reach::kProduct && EarlierProducts(product, lineages_).empty()) continue;
        if (rows == Reach::kStatistics && lineage.follows && !lineage.is_past_stored) continue;
        Cutter cutter(lineages_, rows, weights, OptionsForWeights());
        const Node* formula = cutter.Cut(end);
        if (!formula || !KeepsProductsInside(cutter, end)) continue;
        const int64_t columns = columns_.at(product->operands[0]) / Of(end).products.size();
        const ir::StreamNode stream{formula, columns};
        if (!IsFeasible(stream)) continue;
        if (!BeatsTiles(stream, product)) return nullptr;
        const int64_t parts = ChooseParts(stream, target_);
        if (parts > 1 && (end != product || rows > Reach::kViews)) continue;
        taken_.insert(cutter.taken().begin(), cutter.taken().end());
        if (parts > 1) return SumOfParts(stream, parts, cutter.operands());
        return ir::AddNode(stream, end->dtype, end->size, cutter.operands());
      }
    }
    return nullptr;
  }

  // Whether nothing else reads what the stream makes of its products before its end, and it reads
  // each result of its own products only in that result's place.
  bool KeepsProductsInside(const Cutter& cutter, const Node* end) const {
    const std::set<const Node*>& taken = cutter.taken();
    const ir::Nodes& products = Of(end).products;
    for (const Node* node : taken) {
      const Node* producer = Of(node).producer;
      if (node == end || !producer || !taken.count(producer)) continue;
      const bool is_own = std::count(products.begin(), products.end(), producer);
      for (const Node* reader : users_.Of(node)) {
        if (!taken.count(reader) || (is_own && !reader->As<ir::MapNode>())) return false;
      }
    }
    const ir::Nodes& operands = cutter.operands();
    return std::none_of(operands.begin(), operands.end(), [&](const Node* operand) {
      // A check of groups is newer than the lineages.
      return static_cast<size_t>(operand->id) < lineages_.size() &&
             taken.count(Of(operand).producer);
    });
  }

  bool IsFeasible(const ir::StreamNode& stream) const {
    const ir::Nodes products = ProductsOf(stream.formula);
    const int64_t batch = SizesOf(products[0]).batch;
    const auto costs_at_most = [&](const Node* node, int most) {
      const std::optional<int> cost = CostOfElement(node, batch);
      return cost && *cost <= most;
    };
    int64_t preparation = 0;
    ir::Nodes passes = StagesOf(stream.formula);
    passes.insert(passes.end(), products.begin(), products.end());
    for (const Node* pass : passes) {
      const Node* rows = pass->operands[0];
      const bool is_product = pass->As<ir::ProductNode>();
      if (is_product ? !costs_at_most(pass->operands[1], kMostCostOfWeight)
                     : pass->size % batch != 0 || pass->size / batch > kMostRows) {
        return false;
      }
      if (!costs_at_most(rows, kMostCostOfRow)) return false;
      if (!is_product || (!IsPlain(rows) && (products.size() == 1 || pass != products[1])))
        preparation += (*CostOfElement(rows, batch) + 4) * rows->size / batch;
    }
    const Weights first = WeightsOf(products.front()), last = WeightsOf(products.back());
    return preparation <= kMostPreparation && first.along_k == last.along_k &&
           first.bits == last.bits &&
           products.front()->operands[0] == products.back()->operands[0] &&
           CostOfElement(stream.formula, batch) && Fits(LayOut(stream, target_));
  }

  bool Fits(const StreamLayout& layout) const {
    return layout.local_bytes <= target_.chip.local_memory &&
           KeepsEnoughResident(*target_.family, layout.group_size, layout.local_bytes);
  }

  bool BeatsTiles(const ir::StreamNode& stream, const Node* product) const {
    const ir::ProductNode& sizes = SizesOf(product);
    if (sizes.m <= kFewRows || WeightsOf(ProductsOf(stream.formula)[0]).maps > 0) return true;
    return !ProblemOf(product, target_).may_use_matrix_units || target_.proven_local_bytes.empty();
  }

  static const Node* SumOfParts(ir::StreamNode stream, int64_t parts, const ir::Nodes& operands) {
    const Node* whole = stream.formula;
    ir::ProductNode sizes = SizesOf(whole);
    sizes.parts = parts;
    stream.formula = ir::AddNode(sizes, whole->dtype, parts * whole->size, whole->operands);
    const Node* node = ir::AddNode(stream, whole->dtype, parts * whole->size, operands);
    return ir::Sum(ir::Value(node, {parts, whole->size}), {0}).node();
  }

  const ir::Users& users_;
  const Target& target_;
  const std::vector<Lineage>& lineages_;
  std::map<const Node*, int64_t> columns_;  // By the rows.
  std::set<const Node*> taken_;
};

}  // namespace

ir::Nodes StreamProducts(const ir::Nodes& roots, const Target& target) {
  return SubstituteForStreams(roots, target, [&](const auto& users, const auto& lineages) {
    return Streamer(users, lineages, target).Run();
  });
}

}  // namespace tf_opencl::compiler
