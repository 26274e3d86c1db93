#include "cc/passes/stream/thin.h"

#include <algorithm>

namespace tf_opencl::compiler {
namespace {

using ir::Node;

// Whether each matrix of `earlier` makes the rows of one of `product`.
bool Feeds(const Node* earlier, const Node* product) {
  if (!earlier || !IsThin(earlier)) return false;
  const ir::ProductNode &first = *earlier->As<ir::ProductNode>(),
                        &second = *product->As<ir::ProductNode>();
  return first.batch == second.batch && first.m == second.m && first.n == second.k;
}

}  // namespace

bool IsThin(const Node* node) {
  constexpr int64_t kLeastWeights = 256, kManyWeights = 2048, kManyMatrices = 64, kShort = 1024;
  constexpr int64_t kLongestWithManyRows = 1 << 17;
  const auto* sizes = node->As<ir::ProductNode>();
  if (!sizes || sizes->m > kMostRows || sizes->n == 1 || ir::SizeOf(node->dtype) != 4) return false;
  // The gradient of a thin filter sums over all pixels. Tiles do that four times as fast.
  if (sizes->m > kFewRows && sizes->k > kLongestWithManyRows) return false;
  const Node* rows = node->operands[0];
  if (sizes->m > 1 && sizes->k > kShort &&
      (sizes->n < 4 * sizes->m || ir::UnderViews(rows)->size < rows->size))
    return false;
  return sizes->k * sizes->n >= (sizes->batch > kManyMatrices ? kManyWeights : kLeastWeights);
}

ir::Nodes SubstituteForStreams(const ir::Nodes& roots, const Target& target,
                               const FindSubstitutions& find) {
  if (!target.is_gpu() || !target.tiling.empty()) return roots;
  const ir::Users users(roots);
  if (std::none_of(users.ancestors().begin(), users.ancestors().end(), IsThin)) return roots;
  return ir::Substitute(roots, find(users, TraceLineages(users)));
}

bool FitsAsScores(const Node* scores, const Node* product) {
  constexpr int64_t kMostWeights = 1 << 16;
  if (!Feeds(scores, product)) return false;
  const ir::ProductNode& own = *product->As<ir::ProductNode>();
  return std::max(scores->As<ir::ProductNode>()->k, own.n) * own.k * own.m <= kMostWeights;
}

const Node* ScoresBefore(const Node* product, const std::vector<Lineage>& lineages) {
  const Lineage& rows = lineages[product->operands[0]->id];
  return rows.statistic && FitsAsScores(rows.producer, product) ? rows.producer : nullptr;
}

ir::Nodes EarlierProducts(const Node* product, const std::vector<Lineage>& lineages) {
  if (const Node* scores = ScoresBefore(product, lineages)) return {scores};
  const Lineage& rows = lineages[product->operands[0]->id];
  const bool has_heads = product->As<ir::ProductNode>()->batch > 1;
  if (!has_heads || !rows.follows || !Feeds(rows.producer, product)) return {};
  const Node* scores = ScoresBefore(rows.producer, lineages);
  return scores ? ir::Nodes{scores, rows.producer} : ir::Nodes{};
}

}  // namespace tf_opencl::compiler
