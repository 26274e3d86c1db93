#include "cc/ir/graph.h"

#include <algorithm>
#include <iterator>
#include <unordered_set>
#include <utility>

#include "cc/base/error.h"
#include "cc/ir/evaluate.h"

namespace tf_opencl::ir {
namespace {

thread_local Graph* current_graph = nullptr;

// Writes out all that tells one node from another.
struct KeyWriter {
  template <typename... T>
  void Put(T... numbers) {
    for (int64_t number : {static_cast<int64_t>(numbers)...}) {
      key.append(reinterpret_cast<const char*>(&number), sizeof number);
    }
  }
  void PutText(const std::string& text) {
    Put(text.size());
    key += text;
  }

  void operator()(const InputNode& input) { Put(input.slot); }
  void operator()(const IotaNode&) {}
  void operator()(const ConcatNode& concat) { Put(concat.rows); }
  void operator()(const GatherNode& gather) { Put(gather.columns); }
  void operator()(const ResultNode& result) { Put(result.output); }
  void operator()(const ListNode& list) { Put(reinterpret_cast<intptr_t>(list.list.get())); }
  void operator()(const CopyNode& copy) { Put(copy.tag); }
  void operator()(const ProductNode& p) {
    Put(p.batch, p.m, p.n, p.k, p.parts, p.in_full_precision);
  }
  void operator()(const ReduceNode& r) {
    Put(r.reduction, r.length, r.inner, r.is_window, r.parts, r.method);
  }
  void operator()(const ConstantNode& constant) {
    Put(constant.is_literal);
    PutText(constant.bytes);
  }
  void operator()(const MapNode& map) {
    Put(map.op);
    PutText(map.function);
    PutText(map.file);
  }
  void operator()(const ViewNode& view) {
    Put(view.offset);
    for (const auto& axis : view.axes) Put(axis.size, axis.stride, axis.low, axis.high);
  }
  void operator()(const RoutineNode& routine) {
    Put(routine.items, routine.cooperative, routine.outputs.size(), routine.sizes.size(),
        reinterpret_cast<intptr_t>(routine.chain.get()), routine.scratch_per_lane,
        routine.scratch_per_group, routine.lanes);
    for (const auto& output : routine.outputs)
      Put(output.dtype, output.size, output.initial_operand);
    for (int64_t size : routine.sizes) Put(size);
    for (const std::string* text : {&routine.file, &routine.entry, &routine.source}) PutText(*text);
    for (const auto& [name, value] : routine.defines) PutText(name + " " + value);
  }

  std::string key;
};

std::string KeyOf(const Node& node) {
  KeyWriter writer;
  writer.Put(node.detail.index(), node.dtype, node.size, node.operands.size());
  for (const Node* operand : node.operands) writer.Put(operand->id);
  std::visit(writer, node.detail);
  return std::move(writer.key);
}

Nodes Transform(const Nodes& roots, const Substitutions& substitutions,
                const std::function<const Node*(const Node*)>& replace) {
  Graph& graph = Graph::Current();
  Nodes replaced(graph.num_nodes());
  const auto translate = [&](Nodes nodes) {
    for (const Node*& node : nodes) node = replaced[node->id];
    return nodes;
  };
  // Nodes are taken in their order, except that a substitute may need later ones first.
  Nodes pending = Ancestors(roots);
  std::reverse(pending.begin(), pending.end());
  while (!pending.empty()) {
    const Node* node = pending.back();
    const auto substitute = substitutions.find(node);
    const Nodes needed =
        substitute == substitutions.end() ? node->operands : Nodes{substitute->second};
    const size_t before = pending.size();
    std::copy_if(needed.rbegin(), needed.rend(), std::back_inserter(pending),
                 [&](const Node* operand) { return !replaced[operand->id]; });
    if (pending.size() > before) continue;
    pending.pop_back();
    if (replaced[node->id]) continue;
    graph.ResumeOp(node->origin);
    Nodes operands = translate(needed);
    if (substitute != substitutions.end()) {
      replaced[node->id] = operands[0];
    } else {
      const bool same = operands == node->operands;
      replaced[node->id] = replace(
          same ? node : AddNode(node->detail, node->dtype, node->size, std::move(operands)));
    }
  }
  return translate(roots);
}

}  // namespace

Graph::Scope::Scope(Graph& graph) : outer_(std::exchange(current_graph, &graph)) {}

Graph::Scope::~Scope() { current_graph = outer_; }

Graph& Graph::Current() {
  Ensure(current_graph != nullptr, "no graph is being recorded");
  return *current_graph;
}

const Node* Graph::Add(Node node) {
  if (node.size == 0 && !node.As<RoutineNode>()) node = {ConstantNode{}, node.dtype, 0};
  const auto [entry, is_new] = by_key_.try_emplace(KeyOf(node));
  if (!is_new) return entry->second;
  node.id = num_nodes();
  node.origin = origin_;
  node.on_host = CanEvaluate(node);
  node.is_known = !node.As<InputNode>();
  for (const Node* operand : node.operands) node.is_known &= operand->is_known;
  return entry->second = &nodes_.emplace_back(std::move(node));
}

void Graph::BeginOp(std::string name) {
  origin_ = static_cast<int>(op_names_.size());
  op_names_.push_back(std::move(name));
}

const Node* AddNode(Node::Detail detail, DType dtype, int64_t size, Nodes operands) {
  return Graph::Current().Add({std::move(detail), dtype, size, std::move(operands)});
}

Value Input(const InputNode& input, DType dtype, Dims shape) {
  const Node* node = AddNode(input, dtype, NumElements(shape));
  return {node, std::move(shape)};
}

const Node* PrivateCopy(const Node* node) {
  return AddNode(CopyNode{Graph::Current().num_nodes() + 1}, node->dtype, node->size, {node});
}

Nodes Ancestors(const Nodes& roots) {
  Nodes found;
  std::unordered_set<const Node*> seen;
  const auto visit = [&](const Nodes& nodes) {
    for (const Node* node : nodes) {
      if (seen.insert(node).second) found.push_back(node);
    }
  };
  visit(roots);
  for (size_t i = 0; i < found.size(); ++i) visit(found[i]->operands);
  std::sort(found.begin(), found.end(), [](auto* a, auto* b) { return a->id < b->id; });
  return found;
}

Nodes Rewrite(const Nodes& roots, const std::function<const Node*(const Node*)>& replace) {
  return Transform(roots, {}, replace);
}

Nodes Substitute(const Nodes& roots, const Substitutions& substitutions) {
  if (substitutions.empty()) return roots;
  return Transform(roots, substitutions, [](const Node* node) { return node; });
}

}  // namespace tf_opencl::ir
