#include "cc/schedule/anchors.h"

#include <algorithm>
#include <map>
#include <set>

#include "cc/ir/graph.h"
#include "cc/ir/list.h"
#include "cc/schedule/column_sums.h"
#include "cc/schedule/product/operand.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;

// An expression is cut off beyond these, to bound a kernel's size and its arguments.
constexpr int kMaxCost = 400;
constexpr size_t kMaxReads = 16;
constexpr int kMaxDepth = 24;
// Up to this cost, computing an element again is quicker than a trip through memory.
constexpr int kCheap = 24;
// From this many elements on, a kernel's arithmetic weighs more than its launch.
constexpr int64_t kLarge = 1 << 15;
// From this many on, it weighs more than the launches of several others.
constexpr int64_t kHuge = 1 << 20;

bool Widens(const Node* node) {
  return node->Is(ir::MapOp::kCast) && node->bytes() > node->operands[0]->bytes();
}

int OwnCost(const Node* node) {
  if (Widens(node)) return 0;  // So that it is never what makes an expression worth storing.
  const auto* map = node->As<ir::MapNode>();
  if (!map) return node->As<ir::GatherNode>() || node->As<ir::ConcatNode>() ? 4 : 0;
  if (map->op == ir::MapOp::kCall) return map->file.empty() ? 8 : 40;
  return map->op == ir::MapOp::kDiv || map->op == ir::MapOp::kRem ? 4 : 1;
}

bool IsAlwaysAnchor(const Node* node) {
  if (node->Is(ir::MapOp::kCast) && MultipliesOrConvolves(node->operands[0])) {
    return node->bytes() <
           node->operands[0]->bytes();  // So that the narrow form is what is stored.
  }
  return node->As<ir::ReduceNode>() || MultipliesOrConvolves(node) || node->HasResults() ||
         node->As<ir::ResultNode>() || node->As<ir::CopyNode>() || ir::IsAssembled(node);
}

bool MovesElements(const Node* node, size_t operand) {
  return node->As<ir::ViewNode>() || node->As<ir::ConcatNode>() ||
         node->As<ir::ConvolutionNode>() ||
         (node->As<ir::GatherNode>() && (operand == 0 || node->As<ir::GatherNode>()->columns > 1));
}

// Whether `node` reads some elements of this operand more than once.
bool Expands(const Node* node, size_t operand) {
  const auto* view = node->As<ir::ViewNode>();
  if (!view) return node->As<ir::GatherNode>() && node->size > node->operands[operand]->size;
  int64_t reads = 1;
  for (const auto& axis : view->axes) reads *= axis.high - axis.low;
  return operand == 1 || reads > node->operands[0]->size;
}

bool PadsWithZeros(const Node* view) {
  return view->operands.size() == 1 || ir::IsZeros({view->operands[1], {}});
}

// What the readers of a node ask of it.
struct Demand {
  bool in_memory = false;
  // The place whose elements its own line up with, unless it serves several.
  const Node* sink = nullptr;
  bool shared = false;
  int64_t expanded_to = 0;
  // The largest concatenation that has it as a piece. That computes each piece for every element.
  int64_t joined_into = 0;
  bool feeds_stencil = false;  // Which has a copy of its expression for each load of a step.
};

std::vector<Demand> FindDemands(const ir::Nodes& nodes, const ir::Nodes& roots) {
  std::vector<Demand> demands(nodes.back()->id + 1);
  for (const Node* root : roots) demands[root->id].in_memory = true;
  for (auto next = nodes.rbegin(); next != nodes.rend(); ++next) {
    const Node* node = *next;
    const Demand& own = demands[node->id];
    const bool is_sink = own.in_memory || own.shared || IsAlwaysAnchor(node);
    for (size_t i = 0; i < node->operands.size(); ++i) {
      const Node* operand = node->operands[i];
      Demand& demand = demands[operand->id];
      const Node* sink = is_sink || MovesElements(node, i) ? node : own.sink;
      demand.shared |= demand.sink && demand.sink != sink;
      // If one of the two is stored, it should be the narrow one.
      demand.shared |= Widens(node) && own.shared && !own.in_memory;
      demand.sink = sink;
      if (Expands(node, i)) demand.expanded_to = std::max(demand.expanded_to, node->size);
      if (node->As<ir::ViewNode>() && !own.in_memory) {
        demand.expanded_to = std::max(demand.expanded_to, own.expanded_to);
      }
      if (node->As<ir::ConcatNode>() && !ir::IsAssembled(node))
        demand.joined_into = std::max(demand.joined_into, node->size);
      demand.in_memory |= node->HasResults() || node->As<ir::StreamNode>();
      demand.feeds_stencil |=
          node->As<ir::ConvolutionNode>() || (own.feeds_stencil && node->As<ir::ViewNode>());
      if (node->As<ir::ProductNode>()) {
        // A tile loader follows views, but computes nothing.
        while (operand->As<ir::ViewNode>() && PadsWithZeros(operand))
          operand = operand->operands[0];
        const bool is_stacked = ProductOperand(node, i, operand).IsStacked();
        for (const Node* source : is_stacked ? operand->operands : ir::Nodes{operand})
          demands[source->id].in_memory = true;
      }
    }
  }
  return demands;
}

void AddRead(std::vector<Read>& reads, const Read& read) {
  const auto same = [&](const Read& other) {
    return other.source == read.source && other.through == read.through;
  };
  if (std::none_of(reads.begin(), reads.end(), same)) reads.push_back(read);
}

// The terms that a stream leaves for each head count as one, since storing their sum takes a
// launch.
size_t CountReads(const Expression& expression) {
  std::set<const Node*> streams;
  return std::count_if(expression.reads.begin(), expression.reads.end(), [&](const Read& read) {
    return !read.source->As<ir::StreamNode>() || streams.insert(read.source).second;
  });
}

int64_t StreamedBytes(const Node* node, const Expression& expression) {
  int64_t bytes = 0;
  for (const Read& read : expression.reads) {
    bytes += std::min(read.source->size, node->size) * ir::SizeOf(read.source->dtype);
  }
  return bytes;
}

// Whether an epilogue could store the node in place of its product, which nothing else reads.
bool ReplacesProduct(const Node* node, const Expression& expression,
                     const std::vector<Demand>& demands) {
  const auto is_large = [&](const Read& read) { return read.source->size >= node->size; };
  const auto large = std::find_if(expression.reads.begin(), expression.reads.end(), is_large);
  if (large == expression.reads.end() || std::any_of(large + 1, expression.reads.end(), is_large))
    return false;
  const Node* source = large->source;
  const Demand& demand = demands[source->id];
  return large->lines_up() && !demand.shared && !demand.in_memory &&
         node->bytes() <= source->bytes() &&
         MultipliesOrConvolves(source->Is(ir::MapOp::kCast) ? source->operands[0] : source);
}

bool IsWorthAnchoring(const Node* node, const Expression& expression, const Demand& demand) {
  // Storing sliding windows or a broadcast would take far more memory than their source.
  const bool is_expanded = node->As<ir::ViewNode>() && Expands(node, 0);
  if (expression.depth > kMaxDepth && !is_expanded) return true;
  if (node->As<ir::ViewNode>() || node->As<ir::IotaNode>()) return false;
  if (expression.cost > kMaxCost || CountReads(expression) > kMaxReads) return true;
  // Among a stencil's loads, a function such as swish costs far more than a trip through memory.
  if (demand.feeds_stencil && expression.cost > kCheap / 2) return true;
  if (demand.shared) {
    // The margin admits broadcast operands, such as a scale for each channel.
    const bool reads_more = StreamedBytes(node, expression) > node->bytes() * 3 / 2;
    if (expression.cost > kCheap || (reads_more && node->size > 1)) return true;
  }
  if (demand.joined_into >= kHuge &&
      expression.cost * (demand.joined_into - node->size) > 2 * kCheap * node->size) {
    return true;
  }
  if (demand.expanded_to == 0) return false;
  if (expression.cost > kCheap) return true;
  const auto follows_reduction = [](const Read& read) {
    return read.lines_up() && read.source->As<ir::ReduceNode>();
  };
  // That comes free: it joins the reduction's kernel.
  if (std::any_of(expression.reads.begin(), expression.reads.end(), follows_reduction)) return true;
  return demand.expanded_to >= kLarge && node->size > 1 &&
         (expression.reads.size() > 1 || (!expression.reads.empty() && expression.cost > 4));
}

}  // namespace

Anchors::Anchors(const ir::Nodes& roots) {
  const ir::Nodes nodes = ir::Ancestors(roots);
  if (nodes.empty()) return;
  const std::vector<Demand> demands = FindDemands(nodes, roots);
  is_anchor_.resize(demands.size());
  expressions_.resize(demands.size());
  // For each expression, the cost of its distinct nodes, so that a diamond counts once.
  std::vector<std::map<int, int>> costs(demands.size());

  for (const Node* node : nodes) {
    if (ir::IsGiven(node)) continue;
    Expression& expression = expressions_[node->id];
    std::map<int, int>& own_costs = costs[node->id];
    expression.max_size = node->size;
    own_costs[node->id] = OwnCost(node);
    for (size_t i = 0; i < node->operands.size(); ++i) {
      const Node* operand = node->operands[i];
      const ir::Nodes through = MovesElements(node, i) ? ir::Nodes{node} : ir::Nodes{};
      expression.max_size = std::max(expression.max_size, operand->size);
      if (ir::IsGiven(operand) || Contains(operand)) {
        const bool is_argument = operand->As<ir::ConstantNode>() && operand->size == 1;
        if (!is_argument) AddRead(expression.reads, {operand, through});
        continue;
      }
      const Expression& inner = expressions_[operand->id];
      expression.max_size = std::max(expression.max_size, inner.max_size);
      expression.depth = std::max(expression.depth, inner.depth + static_cast<int>(through.size()));
      for (Read read : inner.reads) {
        read.through.insert(read.through.begin(), through.begin(), through.end());
        AddRead(expression.reads, read);
      }
      if (!through.empty()) {
        own_costs[node->id] += inner.cost;
      } else {
        own_costs.insert(costs[operand->id].begin(), costs[operand->id].end());
      }
    }
    for (const auto& [id, cost] : own_costs) expression.cost += cost;

    const Demand& demand = demands[node->id];
    if (demand.in_memory || IsAlwaysAnchor(node) || IsWorthAnchoring(node, expression, demand) ||
        (demand.shared && ReplacesProduct(node, expression, demands))) {
      is_anchor_[node->id] = true;
      list_.push_back(node);
    }
  }
}

}  // namespace tf_opencl::compiler
