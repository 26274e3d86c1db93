#include "cc/passes/stream/lineage.h"

#include <algorithm>

namespace tf_opencl::compiler {
namespace {

using ir::Node;

const Node* Later(const Node* a, const Node* b) { return !a || (b && b->id > a->id) ? b : a; }

bool AreSiblings(const Node* a, const Node* b) {
  const auto *p = a->As<ir::ProductNode>(), *q = b->As<ir::ProductNode>();
  return p && q && a->operands[0] == b->operands[0] && p->batch == q->batch && p->m == q->m &&
         p->n == q->n;
}

Lineage LineageOf(const Node* node, const std::vector<Lineage>& lineages) {
  Lineage own;
  if (node->operands.empty()) return own;
  if (!IsExpression(node) && !IsStatistic(node)) {
    own.producer = node;
    own.follows = true;
    if (node->As<ir::ProductNode>()) own.products = {node};
    return own;
  }
  for (const Node* operand : node->operands) {
    own.producer = Later(own.producer, lineages[operand->id].producer);
    own.statistic = Later(own.statistic, lineages[operand->id].statistic);
  }
  if (IsStatistic(node)) own.statistic = node;
  if (Later(own.statistic, own.producer) == own.producer) own.statistic = nullptr;
  own.follows = own.producer && node->As<ir::MapNode>();
  for (const Node* operand : node->operands) {
    const Lineage& before = lineages[operand->id];
    if (before.producer == own.producer) own.follows &= before.follows;
  }
  if (!own.follows) return own;
  for (const Node* operand : node->operands) {
    for (const Node* product : lineages[operand->id].products) {
      if (AreSiblings(product, own.producer) &&
          !std::count(own.products.begin(), own.products.end(), product)) {
        own.products.push_back(product);
      }
    }
  }
  return own;
}

bool OnlyScales(const Node* node, const ir::Users& users) {
  if (node->Is(ir::MapOp::kMul)) return ir::IsBroadcastScalar(node->operands[1]);
  const ir::Nodes& readers = users.Of(node);
  return node->Is(ir::MapOp::kCast) && node->bytes() > node->operands[0]->bytes() &&
         readers.size() == 1 && readers[0] && OnlyScales(readers[0], users);
}

// The products for queries, keys and values can share a launch only if their epilogues are alike.
// So the scale of the queries is left to whoever reads them.
bool HasTwoSiblings(const Node* producer, const ir::Users& users) {
  const ir::Nodes& readers = users.Of(producer->operands[0]);
  const auto multiplies = [](const Node* node) { return node && node->As<ir::ProductNode>(); };
  return multiplies(producer) && std::count_if(readers.begin(), readers.end(), multiplies) == 3;
}

}  // namespace

bool IsExpression(const Node* node) {
  return node->As<ir::MapNode>() || node->As<ir::ViewNode>() || node->As<ir::GatherNode>() ||
         (node->As<ir::ConcatNode>() && !ir::IsAssembled(node));
}

bool IsStatistic(const Node* node) {
  const auto* reduce = node->As<ir::ReduceNode>();
  return reduce && reduce->inner == 1 && !reduce->is_window && reduce->parts == 1 &&
         reduce->method == ir::ReduceNode::Method::kPlain && node->dtype == ir::DType::kFloat32;
}

std::vector<Lineage> TraceLineages(const ir::Users& users) {
  std::vector<Lineage> lineages(users.ancestors().back()->id + 1);
  for (const Node* node : users.ancestors()) lineages[node->id] = LineageOf(node, lineages);
  for (const Node* node : users.ancestors()) {
    Lineage& own = lineages[node->id];
    if (!own.follows) continue;
    for (const Node* operand : node->operands) {
      const Lineage& before = lineages[operand->id];
      own.is_past_stored |=
          before.producer == own.producer && (before.is_stored || before.is_past_stored);
    }
    const ir::Nodes& readers = users.Of(node);
    own.is_stored =
        !own.is_past_stored && std::any_of(readers.begin(), readers.end(), [&](const Node* reader) {
          return !reader || !lineages[reader->id].follows ||
                 lineages[reader->id].producer != own.producer ||
                 (readers.size() == 1 && OnlyScales(reader, users) &&
                  HasTwoSiblings(own.producer, users));
        });
  }
  return lineages;
}

}  // namespace tf_opencl::compiler
