#include "cc/ir/graph.h"

#include <algorithm>
#include <iterator>
#include <unordered_set>
#include <utility>

#include "cc/base/error.h"
#include "cc/ir/evaluate.h"
#include "cc/ir/fields.h"

namespace tf_opencl::ir {
namespace {

thread_local Graph* current_graph = nullptr;

// Writes out all that tells one node from another.
struct KeyWriter {
  template <typename T>
  void operator()(const T& value) {
    if constexpr (std::is_class_v<T>) {
      ForEachField(value, *this);
    } else {
      key.append(reinterpret_cast<const char*>(&value), sizeof value);
    }
  }
  template <typename T>
  void operator()(const std::vector<T>& items) {
    Put(items.size());
    for (const T& item : items) Put(item);
  }
  void operator()(const std::map<std::string, std::string>& entries) {
    Put(entries.size());
    for (const auto& [name, value] : entries) Put(name, value);
  }
  void operator()(const std::string& text) {
    Put(text.size());
    key += text;
  }
  void operator()(const Value& value) { Put(value.node(), value.shape()); }
  void operator()(const std::shared_ptr<const List>& list) { Put(list.get()); }

  template <typename... T>
  void Put(const T&... values) {
    ((*this)(values), ...);
  }

  std::string key;
};

std::string KeyOf(const Node& node) {
  KeyWriter writer;
  writer.Put(node.detail.index(), node.dtype, node.size, node.operands);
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
  if (node.size == 0 && !node.HasResults()) node = {ConstantNode{}, node.dtype, 0};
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
  return Ancestors(roots, [](const Node*) { return true; });
}

Nodes Ancestors(const Nodes& roots, const std::function<bool(const Node*)>& admit) {
  Nodes found;
  std::unordered_set<const Node*> seen;
  const auto visit = [&](const Nodes& nodes) {
    for (const Node* node : nodes) {
      if (seen.insert(node).second && admit(node)) found.push_back(node);
    }
  };
  visit(roots);
  for (size_t i = 0; i < found.size(); ++i) visit(found[i]->operands);
  std::sort(found.begin(), found.end(), [](auto* a, auto* b) { return a->id < b->id; });
  return found;
}

Nodes FormulasOf(const ChainNode& chain) {
  Nodes formulas;
  for (const auto& inner : chain.inner) {
    formulas.insert(formulas.end(), {inner.scores, inner.own.node(), inner.passing.node()});
  }
  for (const auto& outer : chain.outer) {
    formulas.insert(formulas.end(), {outer.weights, outer.passing.node()});
  }
  if (chain.softmax) formulas.insert(formulas.end(), {chain.logits, chain.softmax});
  for (const auto& mask : chain.masks) formulas.insert(formulas.end(), {mask.truth, mask.words});
  if (chain.reach) formulas.push_back(chain.reach);
  return formulas;
}

Nodes FormulasOf(const LoopNode& loop) {
  Nodes formulas = loop.next;
  formulas.insert(formulas.end(), loop.series.begin(), loop.series.end());
  return formulas;
}

Nodes FormulasOf(const Node* node) {
  if (const auto* loop = node->As<LoopNode>()) return FormulasOf(*loop);
  if (const auto* stream = node->As<StreamNode>()) return {stream->formula};
  return node->As<ChainNode>() ? FormulasOf(*node->As<ChainNode>()) : Nodes();
}

Users::Users(const Nodes& roots) : nodes_(Ancestors(roots)) {
  if (nodes_.empty()) return;
  users_.resize(nodes_.back()->id + 1);
  for (const Node* root : roots) users_[root->id].push_back(nullptr);
  for (const Node* node : nodes_) {
    for (const Node* operand : node->operands) users_[operand->id].push_back(node);
  }
}

const Node* ResultOf(const Node* call, int number) {
  if (const auto* routine = call->As<RoutineNode>()) {
    const RoutineNode::Output& output = routine->outputs.at(number);
    return AddNode(ResultNode{number}, output.dtype, output.size, {call});
  }
  if (const auto* loop = call->As<LoopNode>()) {
    const Node* formula = FormulasOf(*loop).at(number);
    const int64_t times = number < static_cast<int>(loop->next.size()) ? 1 : loop->steps;
    return AddNode(ResultNode{number}, formula->dtype, NumElements({times, formula->size}), {call});
  }
  const ChainNode& chain = *call->As<ChainNode>();
  const int64_t rows = chain.batch * chain.own_size();
  if (number >= static_cast<int>(chain.outer.size())) {
    return AddNode(ResultNode{number}, DType::kFloat32, rows, {call});
  }
  const ChainNode::Outer& outer = chain.outer[number];
  return AddNode(ResultNode{number}, outer.dtype, rows * outer.passing.dim(2), {call});
}

const Node* InitialOf(const Node* call, int number) {
  int operand = -1;
  if (const auto* routine = call->As<RoutineNode>())
    operand = routine->outputs.at(number).initial_operand;
  if (const auto* loop = call->As<LoopNode>(); loop && number < static_cast<int>(loop->next.size()))
    operand = number;
  return operand < 0 ? nullptr : call->operands[operand];
}

Nodes Rewrite(const Nodes& roots, const std::function<const Node*(const Node*)>& replace) {
  return Transform(roots, {}, replace);
}

Nodes Substitute(const Nodes& roots, const Substitutions& substitutions) {
  if (substitutions.empty()) return roots;
  return Transform(roots, substitutions, [](const Node* node) { return node; });
}

}  // namespace tf_opencl::ir
