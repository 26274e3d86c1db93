// When one token is decoded, the projection after attention is a sum over the heads. Taken head by
// head, it joins the attention's stream, and whoever reads it adds up the terms. That saves a
// launch.

#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/passes/passes.h"
#include "cc/passes/stream/lineage.h"
#include "cc/passes/stream/thin.h"
#include "cc/schedule/stream/formula.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;
using ir::Value;

// Each work-group of the next stream reads all terms.
constexpr int64_t kMostHeads = 16, kMostTerms = 1 << 14;

// The attention whose heads make up the product's one row, if splitting pays.
const Node* AttentionBefore(const Node* product, const ir::Users& users,
                            const std::vector<Lineage>& lineages) {
  const ir::ProductNode& sizes = *product->As<ir::ProductNode>();
  const Node* row = product->operands[0];
  while (row->Is(ir::MapOp::kCast) && users.HasOne(row)) row = row->operands[0];
  const auto* attention = row->As<ir::ProductNode>();
  const bool pays = attention && users.HasOne(row) && attention->m == 1 && sizes.m == 1 &&
                    sizes.batch == 1 && attention->batch > 1 && attention->batch <= kMostHeads &&
                    attention->batch * sizes.n <= kMostTerms && IsPlain(product->operands[1]);
  return pays && IsThin(row) && ScoresBefore(row, lineages) ? row : nullptr;
}

Value SumOverHeads(const Node* product, int64_t heads) {
  ir::ProductNode sizes = *product->As<ir::ProductNode>();
  sizes.batch = heads;
  sizes.k /= heads;
  const Value terms(ir::AddNode(sizes, product->dtype, heads * sizes.n, product->operands),
                    {heads, sizes.n});
  Value sum = Pick(terms, 0, 0);
  for (int64_t head = 1; head < heads; ++head) sum = sum + Pick(terms, 0, head);
  return sum;
}

ir::Substitutions SumsOverHeads(const ir::Users& users, const std::vector<Lineage>& lineages) {
  ir::Substitutions sums;
  for (const Node* node : users.ancestors()) {
    const Node* attention = IsThin(node) ? AttentionBefore(node, users, lineages) : nullptr;
    if (!attention) continue;
    ir::Graph::Current().ResumeOp(node->origin);
    sums[node] = SumOverHeads(node, attention->As<ir::ProductNode>()->batch).node();
  }
  return sums;
}

}  // namespace

ir::Nodes SplitHeads(const ir::Nodes& roots, const Target& target) {
  return SubstituteForStreams(roots, target, SumsOverHeads);
}

}  // namespace tf_opencl::compiler
