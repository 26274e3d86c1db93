#include "cc/schedule/loop/stages.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "cc/base/arithmetic.h"
#include "cc/ir/graph.h"
#include "cc/schedule/anchors.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;

constexpr int kGroupSizes[] = {512, 384, 256};
constexpr int64_t kMostParts = 16, kShortestPart = 4;
// What a work-item needs beside its weights.
constexpr int kWorkingRegisters = 40;

bool HasParts(const Node* node) {
  return node->As<ir::ProductNode>() || node->As<ir::ReduceNode>();
}

// The most parts of equal length that leave no more items than work-items.
int PartsOf(int64_t length, int64_t cells, int group_size) {
  int64_t parts = std::min({kMostParts, length / kShortestPart, group_size / cells});
  while (parts > 1 && length % parts != 0) --parts;
  return std::max<int64_t>(parts, 1);
}

Stage StageOf(const Node* node, int64_t share, int group_size) {
  Stage stage{{node}, share};
  if (const auto* product = node->As<ir::ProductNode>()) {
    stage.lanes = product->n % 4 == 0 && product->n * product->k >= 4 * 4 * group_size ? 4 : 1;
    stage.parts = PartsOf(product->k, product->n / stage.lanes, group_size);
    stage.items = product->n / stage.lanes * stage.parts;
  } else if (const auto* reduce = node->As<ir::ReduceNode>()) {
    stage.parts = PartsOf(reduce->length, share, group_size);
    stage.items = share * stage.parts;
  }
  return stage;
}

}  // namespace

ir::Nodes RecurrentNodes(const ir::LoopNode& loop) {
  std::unordered_set<const Node*> recurrent;
  ir::Nodes nodes;
  for (const Node* node : ir::Ancestors(ir::FormulasOf(loop))) {
    const auto* placeholder = node->As<ir::PlaceholderNode>();
    const bool is_state = placeholder && placeholder->is_operand &&
                          placeholder->number < static_cast<int>(loop.next.size());
    if (is_state || std::any_of(node->operands.begin(), node->operands.end(),
                                [&](const Node* operand) { return recurrent.count(operand); })) {
      recurrent.insert(nodes.emplace_back(node));
    }
  }
  return nodes;
}

LoopStages LoopStages::Of(const ir::LoopNode& loop, const Target& target) {
  // Fewer work-items need fewer registers beside the weights.
  for (int group_size : kGroupSizes) {
    LoopStages stages(loop, target, group_size);
    if (stages.holds_all_weights) return stages;
  }
  return {loop, target, kGroupSizes[0]};
}

LoopStages::LoopStages(const ir::LoopNode& loop, const Target& target, int most_items)
    : rows(loop.rows), group_rows(loop.group_rows) {
  const ir::Nodes roots = ir::FormulasOf(loop), list = RecurrentNodes(loop);
  const std::unordered_set<const Node*> recurrent(list.begin(), list.end());
  const Anchors anchors(roots);
  const int largest = std::min(most_items, target.chip.max_group_size);
  const auto reserve = [&](const Node* node, int copies) {
    const int64_t bytes = ShareOf(node) * ir::SizeOf(ir::ComputeType(node->dtype));
    return std::exchange(local_bytes, local_bytes + RoundUp(copies * bytes, 16));
  };
  for (const Node* next : loop.next) state_offsets.push_back(reserve(next, 2));

  // What doesn't depend on a state, and each state, is there from the start.
  std::unordered_map<const Node*, size_t> level_of;
  ir::Nodes computed;
  for (const Node* node : anchors.list()) {
    if (recurrent.count(node) && !node->As<ir::PlaceholderNode>()) computed.push_back(node);
  }
  const size_t with_reads = computed.size();
  for (const Node* root : roots) {
    if (!std::count(computed.begin(), computed.end(), root)) computed.push_back(root);
  }
  for (size_t i = 0; i < computed.size(); ++i) {
    const Node* node = computed[i];
    const std::vector<Read> none;
    const std::vector<Read>& reads = i < with_reads ? anchors.ExpressionOf(node).reads : none;
    size_t level = 0;
    for (const Read& read : reads) {
      const auto source = level_of.find(read.source);
      if (source == level_of.end()) continue;
      const bool is_own = read.lines_up() && !HasParts(node) && !HasParts(read.source);
      level = std::max(level, source->second + !is_own);
    }
    for (const Read& read : reads) {
      const auto source = level_of.find(read.source);
      if (source != level_of.end() && source->second < level && !offsets.count(read.source->id)) {
        offsets[read.source->id] = reserve(read.source, 1);
      }
    }
    levels.resize(std::max(levels.size(), level + 1));
    const Stage stage = StageOf(node, ShareOf(node), largest);
    if (i < with_reads) level_of[node] = level;
    if (HasParts(node)) offsets[node->id] = reserve(node, stage.parts);
    const auto is_alike = [&](const Stage& other) {
      return !HasParts(node) && !HasParts(other.members[0]) && other.items == stage.items;
    };
    const auto alike = std::find_if(levels[level].begin(), levels[level].end(), is_alike);
    if (alike == levels[level].end()) {
      levels[level].push_back(stage);
    } else {
      alike->members.push_back(node);
    }
    group_size = std::max<int64_t>(group_size, std::min<int64_t>(stage.items, largest));
  }
  group_size = std::min<int>(RoundUp(group_size, target.family->lanes), largest);

  int64_t registers =
      std::min(target.family->registers, target.family->core_registers / group_size) -
      kWorkingRegisters;
  for (std::vector<Stage>& level : levels) {
    for (Stage& stage : level) {
      const Node* node = stage.members[0];
      const auto* product = node->As<ir::ProductNode>();
      if (!product) continue;
      const int64_t words = CeilDiv(ir::SizeOf(node->dtype), 4);
      const int64_t sums = ShareOf(node) / product->n * stage.lanes * words;
      const int64_t weights = product->k / stage.parts * stage.lanes * words;
      stage.holds_weights = stage.items <= group_size && weights + sums - stage.lanes <= registers;
      holds_all_weights &= stage.holds_weights;
      if (stage.holds_weights) registers -= weights;
    }
  }
}

}  // namespace tf_opencl::compiler
