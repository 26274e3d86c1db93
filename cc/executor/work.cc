#include "cc/executor/work.h"

#include <algorithm>

#include "cc/ir/graph.h"

namespace tf_opencl::executor {
namespace {

// Arithmetic is fused, and a product reuses what it loads.
constexpr double kMapsPerElement = 4, kMultiplyAddsPerElement = 32;
// Nothing says how long a routine's loops are, and it takes a launch of its own.
constexpr double kRoutinePasses = 64, kRoutineLaunch = 1 << 17;

double WorkOf(const ir::Node& node) {
  const double size = node.size;
  if (node.As<ir::ViewNode>() || node.As<ir::IotaNode>() || node.As<ir::ConstantNode>()) return 0;
  if (node.As<ir::MapNode>()) return size / kMapsPerElement;
  if (node.As<ir::ReduceNode>()) return node.operands[0]->size;
  if (const auto* product = node.As<ir::ProductNode>())
    return size + size * product->k / kMultiplyAddsPerElement;
  if (const auto* convolution = node.As<ir::ConvolutionNode>()) {
    return size + convolution->multiplications() /
                      (convolution->is_depthwise() ? 1 : kMultiplyAddsPerElement);
  }
  if (const auto* routine = node.As<ir::RoutineNode>()) {
    int64_t largest = routine->items;
    for (const ir::Node* operand : node.operands) largest = std::max(largest, operand->size);
    return kRoutineLaunch + kRoutinePasses * largest;
  }
  if (const auto* loop = node.As<ir::LoopNode>()) {
    WorkMeter meter;
    double step = 0;
    for (const ir::Node* formula : ir::FormulasOf(*loop)) step += meter.Count(formula);
    return step * loop->steps;
  }
  return node.As<ir::PlaceholderNode>() ? 0 : size;
}

}  // namespace

double WorkMeter::Count(const ir::Node* root) {
  double work = 0;
  for (ir::Nodes pending = {root}; !pending.empty();) {
    const ir::Node* node = pending.back();
    pending.pop_back();
    if (!counted_.insert(node).second) continue;
    work += WorkOf(*node);
    pending.insert(pending.end(), node->operands.begin(), node->operands.end());
  }
  return work;
}

}  // namespace tf_opencl::executor
