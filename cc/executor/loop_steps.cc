#include "cc/executor/loop_steps.h"

#include <algorithm>

#include "cc/base/error.h"
#include "cc/ir/element.h"
#include "cc/ir/evaluate.h"
#include "cc/ir/graph.h"
#include "cc/ir/views.h"

namespace tf_opencl::executor {

using ir::Node;
using ir::Value;

namespace {

// Whether an integer changes by the same amount with each step.
bool IsEven(const Node* node) {
  if (node->is_known || ir::IsStandIn(node)) return ir::IsSignedInteger(node->dtype);
  const ir::Nodes& operands = node->operands;
  const bool is_linear =
      node->Is(ir::MapOp::kAdd) || node->Is(ir::MapOp::kSub) ||
      (node->Is(ir::MapOp::kMul) && (operands[0]->is_known || operands[1]->is_known)) ||
      (node->Is(ir::MapOp::kCast) && node->dtype == ir::DType::kInt64 &&
       ir::IsStandIn(operands[0]));
  return is_linear && std::all_of(operands.begin(), operands.end(), IsEven);
}

}  // namespace

void ExpectToRoll(bool holds) {
  if (!holds) Fail(Code::kUnimplemented, "the steps of a loop are not alike");
}

bool LoopSteps::IsKnown(const Value& x) const {
  const ir::Nodes nodes = ir::Ancestors({x.node()});
  return std::none_of(nodes.begin(), nodes.end(), [&](const Node* node) {
    return node->As<ir::InputNode>() && node != loop.counter;
  });
}

const Node* LoopSteps::WithInputsRead(const Value& x) const {
  const ir::Nodes varying = loop.Varying({x.node()});
  const auto read = [&](const Node* node) -> const Node* {
    if (node == loop.counter || node->As<ir::ConstantNode>()) return node;
    ExpectToRoll(!ir::IsStandIn(node));
    if (std::count(varying.begin(), varying.end(), node)) return nullptr;
    const ir::ConstantNode bytes{environment_.read({node, {node->size}}, Keying::kByOutcome)};
    return ir::AddNode(bytes, node->dtype, node->size);
  };
  const int origin = ir::Graph::Current().origin();
  const Node* known = ir::Rebuild({x.node()}, read)[0];
  ir::Graph::Current().ResumeOp(origin);
  ExpectToRoll(known->on_host);
  return known;
}

std::string LoopSteps::Evaluate(const Node* node, int32_t step) {
  watch_.Check();
  return ir::Evaluate(node, [&](int) { return &step; });
}

// Knows comparisons of what rises or falls evenly, up to where it overflows, and their
// conjunctions.
int64_t LoopSteps::SureSteps(const Node* condition) {
  const ir::Nodes& sides = condition->operands;
  if (!Evaluate(condition, 0).at(0)) return 0;
  if (condition->is_known) return INT32_MAX;
  if (condition->Is(ir::MapOp::kAnd)) return std::min(SureSteps(sides[0]), SureSteps(sides[1]));
  const bool is_strict = condition->Is(ir::MapOp::kLt);
  if (!(is_strict || condition->Is(ir::MapOp::kLe)) || !IsEven(sides[0]) || !IsEven(sides[1]))
    return 0;
  __int128 steps = INT32_MAX, start[2], rise[2];
  const auto keep_within = [&](__int128 margin, __int128 loss) {
    if (loss > 0) steps = std::min(steps, margin / loss + 1);
  };
  const __int128 bound = __int128{1} << (8 * ir::SizeOf(sides[0]->dtype) - 1);
  for (int i = 0; i < 2; ++i) {
    start[i] = ir::DecodeInt(Evaluate(sides[i], 0).data(), sides[i]->dtype);
    rise[i] = ir::DecodeInt(Evaluate(sides[i], 1).data(), sides[i]->dtype) - start[i];
    keep_within(bound - 1 - start[i], rise[i]);
    keep_within(start[i] + bound, -rise[i]);
  }
  keep_within(start[1] - start[0] - is_strict, rise[0] - rise[1]);
  return steps;
}

void LoopSteps::CountWhile(const Value& condition, int64_t most) {
  const Node* known = WithInputsRead(condition);
  loop.steps = std::min(SureSteps(known), most);
  while (loop.steps < most && Evaluate(known, loop.steps).at(0)) ++loop.steps;
}

const std::string& LoopSteps::BytesOfAll(const Value& x) {
  if (!bytes_.count(x.node())) {
    const Node* known = WithInputsRead(x);
    std::string all;
    for (int32_t step = 0; step < count(); ++step) all += Evaluate(known, step);
    bytes_[x.node()] = std::move(all);
  }
  return bytes_.at(x.node());
}

std::string LoopSteps::Read(const Value& x, Keying keying) {
  if (!Varies(x)) return environment_.read(x, keying);
  ExpectToRoll(count() > 0);  // The condition is recorded before the steps have been counted.
  const Node* known = WithInputsRead(x);
  const std::string first = Evaluate(known, 0);
  for (int32_t step = 1; step < count(); ++step) {
    if (Evaluate(known, step) != first) throw FewerSteps{step};
  }
  return first;
}

Value LoopSteps::Table(const Value& x) {
  // Not ir::Constant, whose broadcast of equal elements may be too large for the host.
  const Node* table = ir::AddNode(ir::ConstantNode{BytesOfAll(x)}, x.dtype(), count() * x.size());
  return {table, ir::JoinDims({{count()}, x.shape()})};
}

ir::Dims LoopSteps::Integers(const Value& scalar) {
  const std::string& all = BytesOfAll(scalar);
  ir::Dims numbers;
  for (size_t i = 0; i < all.size(); i += ir::SizeOf(scalar.dtype()))
    numbers.push_back(ir::DecodeInt(&all[i], scalar.dtype()));
  return numbers;
}

Value LoopSteps::RowOf(const Value& table) const { return ir::At(table, {counter()}); }

Value LoopSteps::OneForEach(const ir::Items& items) const {
  if (std::equal(items.begin() + 1, items.end(), items.begin())) return items[0].value();
  ExpectToRoll(ir::IsNumeric(items[0].dtype()));
  const auto is_known = [](const ir::Item& item) {
    const Node* node = item.value().node();
    return node->on_host && node->is_known;
  };
  if (!ir::IsInteger(items[0].dtype()) || !std::all_of(items.begin(), items.end(), is_known))
    return RowOf(ir::StackOf(items));
  // Shapes and indices stay with the host.
  const ir::Dims shape = items[0].shape();
  std::string bytes;
  for (const ir::Item& item : items) {
    ExpectToRoll(item.shape() == shape);
    bytes += ir::Evaluate(item.value().node(), nullptr);
  }
  return RowOf(ir::Constant(bytes, items[0].dtype(), ir::JoinDims({{count()}, shape})));
}

Value LoopSteps::OneForEach(const ir::Dims& numbers) const {
  if (std::equal(numbers.begin() + 1, numbers.end(), numbers.begin()))
    return ir::IntScalar(numbers[0], ir::DType::kInt32);
  return RowOf(ir::IntConstant(numbers, ir::DType::kInt32));
}

void LoopSteps::SetNext(int number, const Value& next) {
  ir::OpenLoop::State& state = loop.states.at(number);
  ExpectToRoll(next.dtype() == state.current->dtype && next.size() == state.current->size);
  state.next = next.node();
}

}  // namespace tf_opencl::executor
