#include "cc/compiler/lowering.h"

#include <unordered_set>

#include "cc/base/error.h"
#include "cc/compiler/anchors.h"
#include "cc/compiler/product/product.h"
#include "cc/compiler/reduce_layout.h"
#include "cc/ir/graph.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;

const Node* SplitReduction(const Node* node, const Target& target) {
  const auto* whole = node->As<ir::ReduceNode>();
  const int64_t parts = whole && whole->parts == 1 ? ChooseParts(*whole, target) : 1;
  if (parts == 1) return node;
  ir::ReduceNode first = *whole, second = *whole;
  first.parts = second.length = parts;
  const Node* partial = ir::AddNode(first, node->dtype, node->size * parts, node->operands);
  return SplitReduction(ir::AddNode(second, node->dtype, node->size, {partial}), target);
}

}  // namespace

Computation Lower(Computation computation, const Target& target) {
  ir::Nodes roots = ir::Rewrite(computation.Roots(), [&](const Node* node) {
    if (ir::NeedsFp64(node->dtype) && !target.device->info().has_fp64) {
      Fail(Code::kUnimplemented, target.device->info().name, " can't compute in ", node->dtype);
    }
    return node->As<ir::ProductNode>() ? LowerProduct(node, target) : node;
  });
  roots = ir::Rewrite(roots, [&](const Node* node) { return SplitReduction(node, target); });

  std::unordered_set<const Node*> taken;
  for (const Node*& root : roots) {
    if (IsGiven(root) || !taken.insert(root).second) root = ir::PrivateCopy(root);
  }
  auto next = roots.begin();
  for (const Node*& output : computation.outputs) output = *next++;
  for (Computation::Update& update : computation.updates) update.value = *next++;
  return computation;
}

}  // namespace tf_opencl::compiler
