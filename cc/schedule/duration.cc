#include "cc/schedule/duration.h"

#include <algorithm>

#include "cc/base/arithmetic.h"
#include "cc/ir/graph.h"

namespace tf_opencl::compiler {
namespace {

// All in multiply-adds of float32.
constexpr double kRead = 4, kDouble = 16, kScore = 32;
// Nothing says how long a routine's loops are. Ours do at most this much for a byte that they move.
constexpr double kRoutineByte = 16;
// A product computes whole tiles.
constexpr int64_t kLeastTile = 16;

double HeadOperations(const Group& group, int64_t bytes) {
  if (const auto* product = group.HeadAs<ir::ProductNode>()) {
    return 1.0 * product->batch * RoundUp(product->m, kLeastTile) *
           RoundUp(product->n, kLeastTile) * product->k;
  }
  if (const auto* chain = group.HeadAs<ir::ChainNode>()) {
    double for_each_score = kScore;
    for (const auto& inner : chain->inner) for_each_score += inner.passing.dim(2);
    for (const auto& outer : chain->outer) for_each_score += outer.passing.dim(2);
    return for_each_score * chain->batch * chain->queries * chain->keys;
  }
  if (const auto* stencil = group.HeadAs<ir::ConvolutionNode>()) return stencil->multiplications();
  const auto* loop = group.HeadAs<ir::LoopNode>();
  if (loop || group.HeadAs<ir::StreamNode>()) {
    double step = 0;
    for (const ir::Node* node : ir::Ancestors(ir::FormulasOf(group.head))) {
      const auto* product = node->As<ir::ProductNode>();
      step += product ? product->multiplications() : node->As<ir::MapNode>() ? node->size : 0;
    }
    return loop ? step * loop->steps : step;
  }
  return group.HeadAs<ir::RoutineNode>() ? kRoutineByte * bytes : 0;
}

double Operations(const FusedGraph& graph, const Group& group, int64_t bytes) {
  double operations = HeadOperations(group, bytes);
  bool has_doubles = false;
  for (const ir::Node* member : group.members) {
    has_doubles |= ir::NeedsFp64(member->dtype);
    for (const ir::Node* operand : member->operands) has_doubles |= ir::NeedsFp64(operand->dtype);
    if (!graph.anchors.Contains(member)) continue;
    const Expression& expression = graph.anchors.ExpressionOf(member);
    operations += group.size * (expression.cost + kRead * expression.reads.size());
  }
  return has_doubles ? kDouble * operations : operations;
}

}  // namespace

int64_t GroupsInPiece(const FusedGraph& graph, const Group& group, int64_t groups, int64_t bytes,
                      const Target& target) {
  constexpr int64_t kAll = int64_t{1} << 62;
  // A user's code may ask OpenCL for its place in the whole launch.
  const auto* routine = group.HeadAs<ir::RoutineNode>();
  if (!target.is_gpu() || (routine && !routine->source.empty())) return kAll;
  const Stamina& stamina = target.family->stamina;
  const double core_nanoseconds =
      Operations(graph, group, bytes) / stamina.multiplications + bytes / stamina.bytes;
  const double for_each_core = stamina.seconds / 2 * 1e9 * groups / core_nanoseconds;
  // Fewer work-groups than cores would take no less time.
  const int64_t cores = target.chip.cores;
  return for_each_core < kAll / cores ? std::max<int64_t>(for_each_core, 1) * cores : kAll;
}

}  // namespace tf_opencl::compiler
