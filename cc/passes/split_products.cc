// Cuts k into parts where there are too few tiles to fill the device (split-k), and sums the parts
// in a fixed order. A product that is unfit for tiles becomes a reduction.

#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/passes/passes.h"
#include "cc/schedule/product/choice.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;

// The axes follow the order in which the larger operand is stored.
const Node* AsReduction(const Node* product, const Target& target) {
  const ir::ProductNode& sizes = *product->As<ir::ProductNode>();
  const int64_t b_batch = product->operands[1]->size / (sizes.k * sizes.n);
  const ir::Value a(product->operands[0], {sizes.batch, sizes.m, sizes.k, 1});
  const ir::Value b(product->operands[1], {b_batch, 1, sizes.k, sizes.n});
  const int axis = ProblemOf(product, target).access[sizes.n >= sizes.m].along_k ? 3 : 1;
  return ir::Sum(MoveAxis(a, 2, axis) * MoveAxis(b, 2, axis), {axis}).node();
}

const Node* Split(const Node* product, const Target& target) {
  ir::ProductNode sizes = *product->As<ir::ProductNode>();
  if (IsUnfitForTiles(sizes, target)) return AsReduction(product, target);
  sizes.parts = ChooseTiling(ProblemOf(product, target), target, /*may_split=*/true).parts;
  if (sizes.parts == 1) return product;
  const Node* parts =
      ir::AddNode(sizes, product->dtype, sizes.parts * product->size, product->operands);
  return ir::Sum(ir::Value(parts, {sizes.parts, product->size}), {0}).node();
}

}  // namespace

ir::Nodes SplitProducts(const ir::Nodes& roots, const Target& target) {
  return ir::Rewrite(roots, [&](const Node* node) {
    return node->As<ir::ProductNode>() ? Split(node, target) : node;
  });
}

}  // namespace tf_opencl::compiler
