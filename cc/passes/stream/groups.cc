#include "cc/passes/stream/groups.h"

#include <map>

#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/ir/loop.h"
#include "cc/schedule/stream/formula.h"

namespace tf_opencl::compiler {

using ir::Node;
using ir::Value;

const Node* WithGuessedGroups(const Node* weights, int64_t k) {
  std::map<const Node*, const Node*> choices;
  for (const Node* node : ir::Ancestors({weights})) {
    const auto* gather = node->As<ir::GatherNode>();
    if (!gather) continue;
    const int64_t groups = node->operands[0]->size / gather->columns;
    for (const Node* picker : ir::Ancestors({node->operands[1]})) {
      if (!picker->As<ir::PlaceholderNode>() || picker->size != k || ir::SizeOf(picker->dtype) != 4)
        continue;
      const Value real(picker, {k}), numbers = Cast(ir::Iota({groups, 1}, 0), picker->dtype);
      const Value guess =
          SliceAxis(Flatten(BroadcastTo(numbers, {groups, EvenGroupSize(k, groups)})), 0, 0, k);
      const Value misses = Max(Cast(real != guess, ir::DType::kInt32), {0});
      choices.emplace(picker, Select(misses == 0, guess, real).node());
    }
  }
  return ir::Rebuild({weights}, [&](const Node* node) {
    return choices.count(node) ? choices.at(node) : nullptr;
  })[0];
}

}  // namespace tf_opencl::compiler
