// Keras's attention multiplies the keys by the query, which for one token makes a column. The same
// elements as a row can be a stage of the stream that follows.

#include <algorithm>

#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/passes/passes.h"
#include "cc/passes/stream/lineage.h"
#include "cc/passes/stream/thin.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;

// Null unless `node` is a product of one column.
const Node* AsRow(const Node* node) {
  const auto* column = node->As<ir::ProductNode>();
  if (!column || column->n != 1 || node->operands[1]->size != column->batch * column->k)
    return nullptr;
  ir::Graph::Current().ResumeOp(node->origin);
  const ir::Value keys(node->operands[0], {column->batch, column->m, column->k});
  ir::ProductNode row = *column;
  std::swap(row.m, row.n);
  return ir::AddNode(row, node->dtype, node->size,
                     {node->operands[1], ir::SwapAxes(keys, 1, 2).node()});
}

ir::Substitutions ScoresAsRows(const ir::Users& users, const std::vector<Lineage>& lineages) {
  ir::Substitutions rows;
  for (const Node* node : users.ancestors()) {
    if (!IsThin(node)) continue;
    const Lineage& lineage = lineages[node->operands[0]->id];
    const Node* row = lineage.statistic && lineage.producer ? AsRow(lineage.producer) : nullptr;
    if (row && FitsAsScores(row, node)) rows[lineage.producer] = row;
  }
  return rows;
}

}  // namespace

ir::Nodes TurnScores(const ir::Nodes& roots, const Target& target) {
  return SubstituteForStreams(roots, target, ScoresAsRows);
}

}  // namespace tf_opencl::compiler
