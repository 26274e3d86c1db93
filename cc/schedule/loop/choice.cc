#include "cc/schedule/loop/choice.h"

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "cc/base/arithmetic.h"
#include "cc/ir/graph.h"
#include "cc/schedule/loop/stages.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;

// A work-item keeps a sum for each of so many rows of a product.
constexpr int64_t kMostLines = 8;
// Each is a node of its own, and Ctrl-C waits for all.
constexpr int64_t kMostLaunches = 64;
constexpr size_t kMostOperands = 48, kMostNodes = 2000;
// Costs count a core's multiplications. These are for a weight that comes from the cache, for one
// that meets a value in local memory, for an element of any other stage, and for a barrier with the
// loads behind it.
constexpr double kLoadedWeight = 10, kUsedWeight = 2, kElement = 64, kLevel = 1 << 16;

bool IsExpression(const Node* node) {
  return node->As<ir::MapNode>() || node->As<ir::ViewNode>() || node->As<ir::GatherNode>() ||
         node->As<ir::CopyNode>() || node->operands.empty() ||
         (node->As<ir::ConcatNode>() && !ir::IsAssembled(node));
}

// The most rows into which the node can be cut, such that each reads only the same row of those
// operands that depend on a state. It can also be cut by any divisor. 0 if no kernel can compute
// it.
int64_t RowsOf(const Node* node, const std::unordered_set<const Node*>& recurrent) {
  if (const auto* view = node->As<ir::ViewNode>()) {
    if (view->axes.empty() || recurrent.count(node->operands.back()) > (node->operands.size() == 1))
      return 1;
    const ir::ViewNode::Axis& first = view->axes[0];
    const bool covers = !first.padded() && first.size * first.stride == node->operands[0]->size;
    return covers ? first.size : 1;
  }
  if (const auto* product = node->As<ir::ProductNode>())
    return recurrent.count(node->operands[1]) ? 0 : product->m;
  if (const auto* reduce = node->As<ir::ReduceNode>())
    return reduce->method == ir::ReduceNode::Method::kPlain ? reduce->outer : 0;
  if (!IsExpression(node)) return 0;
  if (const auto* concat = node->As<ir::ConcatNode>()) return concat->rows;
  if (node->As<ir::GatherNode>())
    return recurrent.count(node->operands[0]) ? 1 : node->operands[1]->size;
  return node->size;
}

int64_t RowsOf(const ir::LoopNode& loop) {
  const ir::Nodes roots = ir::FormulasOf(loop), nodes = ir::Ancestors(roots);
  const ir::Nodes list = RecurrentNodes(loop);
  const std::unordered_set<const Node*> recurrent(list.begin(), list.end());
  const auto is_operand = [](const Node* node) { return node->As<ir::PlaceholderNode>(); };
  const size_t operands =
      std::count_if(nodes.begin(), nodes.end(), is_operand) + loop.series.size();
  if (nodes.size() > kMostNodes || operands > kMostOperands) return 0;
  int64_t rows = 0;
  for (const Node* root : roots) rows = std::gcd(rows, root->size);
  for (const Node* node : nodes) {
    const int64_t own = recurrent.count(node) ? RowsOf(node, recurrent) : IsExpression(node);
    if (own == 0) return 0;
    if (recurrent.count(node)) rows = std::gcd(rows, own);
  }
  return rows;
}

// Of one step of one work-group.
double CostOf(const LoopStages& stages) {
  double cost = kLevel * stages.levels.size();
  for (const std::vector<Stage>& level : stages.levels) {
    for (const Stage& stage : level) {
      const Node* node = stage.members[0];
      if (const auto* product = node->As<ir::ProductNode>()) {
        const double lines = stages.ShareOf(node) / product->n;
        cost += 1.0 * product->k * product->n *
                std::max(stage.holds_weights ? 0 : kLoadedWeight, kUsedWeight * lines);
      } else {
        cost += kElement * stages.ShareOf(node->As<ir::ReduceNode>() ? node->operands[0] : node);
      }
    }
  }
  return cost;
}

// The same work, spread over all cores, with a launch for each level.
double CostOfLaunches(const LoopStages& stages, const Target& target) {
  double work = 0;
  for (const std::vector<Stage>& level : stages.levels) {
    for (const Stage& stage : level) {
      const Node* node = stage.members[0];
      const auto* product = node->As<ir::ProductNode>();
      work += product ? 1.0 * node->size * product->k
                      : kElement * (node->As<ir::ReduceNode>() ? node->operands[0] : node)->size;
    }
  }
  // A small kernel takes about twice as long as its launch.
  return 2 * target.family->costs.launch * stages.levels.size() + work / target.chip.cores;
}

bool Fits(const LoopStages& stages, const Target& target) {
  for (const std::vector<Stage>& level : stages.levels) {
    for (const Stage& stage : level) {
      const auto* product = stage.members[0]->As<ir::ProductNode>();
      if (product && stages.ShareOf(stage.members[0]) / product->n > kMostLines) return false;
    }
  }
  return stages.local_bytes <= target.chip.local_memory;
}

}  // namespace

std::optional<RowChoice> ChooseRows(const ir::LoopNode& given, const Target& target) {
  // A CPU does better with its wide vectors in a kernel for each step.
  if (!target.is_gpu() || target.chip.cuts_loops_short) return std::nullopt;
  ir::LoopNode loop = given;
  loop.rows = RowsOf(loop);
  const Stamina& stamina = target.family->stamina;
  const double longest_launch = stamina.seconds / 2 * 1e9 * stamina.multiplications;
  std::optional<RowChoice> best;
  double least = 0;
  for (loop.group_rows = 1; loop.rows > 0 && loop.rows % loop.group_rows == 0;
       loop.group_rows *= 2) {
    const auto stages = LoopStages::Of(loop, target);
    if (!Fits(stages, target)) break;
    const double cost = CostOf(stages) * CeilDiv(loop.rows / loop.group_rows, target.chip.cores);
    if (cost >= (best ? least : CostOfLaunches(stages, target))) continue;
    const auto most_steps = static_cast<int64_t>(longest_launch / cost);
    if (loop.steps > kMostLaunches * most_steps) continue;
    least = cost;
    best = {loop.rows, loop.group_rows, most_steps};
  }
  return best;
}

}  // namespace tf_opencl::compiler
