#include "cc/passes/stream/groups.h"

#include <map>

#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/ir/loop.h"
#include "cc/schedule/stream/formula.h"

namespace tf_opencl::compiler {

namespace {

using ir::Node;
using ir::Value;

Value EvenGroups(const Node* like, int64_t groups) {
  const Value numbers = Cast(ir::Iota({groups, 1}, 0), like->dtype);
  const Value all = BroadcastTo(numbers, {groups, EvenGroupSize(like->size, groups)});
  return SliceAxis(Flatten(all), 0, 0, like->size);
}

}  // namespace

const Node* DiffersFromEvenGroups(const Node* tensor, int64_t groups) {
  const Value differs = Value(tensor, {tensor->size}) != EvenGroups(tensor, groups);
  return Max(Cast(differs, ir::DType::kInt32), {0}).node();
}

const Node* WithGuessedGroups(const Node* weights, int64_t k, const GroupCheck& check) {
  std::map<const Node*, const Node*> choices;
  for (const Node* node : ir::Ancestors({weights})) {
    const auto* gather = node->As<ir::GatherNode>();
    if (!gather) continue;
    const int64_t groups = node->operands[0]->size / gather->columns;
    for (const Node* picker : ir::Ancestors({node->operands[1]})) {
      if (!picker->As<ir::PlaceholderNode>() || picker->size != k || ir::SizeOf(picker->dtype) != 4)
        continue;
      const Value differs(check(picker, groups), {}), real(picker, {k});
      choices.emplace(picker, Select(differs == 0, EvenGroups(picker, groups), real).node());
    }
  }
  return ir::Rebuild({weights}, [&](const Node* node) {
    return choices.count(node) ? choices.at(node) : nullptr;
  })[0];
}

}  // namespace tf_opencl::compiler
