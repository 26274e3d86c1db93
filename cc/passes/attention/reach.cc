#include "cc/passes/attention/reach.h"

#include <algorithm>
#include <cmath>

#include "cc/base/arithmetic.h"
#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/passes/attention/formula.h"
#include "cc/schedule/chain/matrix.h"

namespace tf_opencl::compiler {
namespace {

using namespace ir;

// exp(-104) rounds to zero in float32.
constexpr double kUnderflow = 110;
// What lies less far below the largest is no mask, but a bias.
constexpr double kLeastDrop = 1000;
// For the rounding of the logits, and of the factors on matrix units.
constexpr double kSlack = 0.01;

// A formula lies within slope * |score| of `offset`. A null offset is zero. The slope is a scalar.
struct Envelope {
  Value slope, offset;
};

Value LargestMagnitude(const Value& x) {
  if (IsBroadcastScalar(x.node())) return Abs(Value(x.node()->operands[0], {}));
  return Max(Abs(Repeats(x).Dropped(x)), {0, 1, 2});
}

std::optional<Envelope> EnvelopeOf(const Node* node, const Scores& scores) {
  const auto value = [&](const Node* of) { return Value(of, scores.shape()); };
  if (node->dtype != DType::kFloat32) return std::nullopt;
  if (node->As<ProductNode>()) return Envelope{Literal(1, node->dtype), {}};
  if (!Varies(node, scores)) return Envelope{Literal(0, node->dtype), value(node)};

  const Nodes& operands = node->operands;
  const auto inner = [&](size_t i) { return EnvelopeOf(operands[i], scores); };
  const auto or_zeros = [&](const Value& x) { return x ? x : Zeros(scores.shape(), node->dtype); };
  if (node->Is(MapOp::kAdd) || node->Is(MapOp::kSub) || node->Is(MapOp::kSelect)) {
    const auto a = inner(operands.size() - 2), b = inner(operands.size() - 1);
    if (!a || !b || (node->Is(MapOp::kSelect) && Varies(operands[0], scores))) return std::nullopt;
    if (!a->offset && !b->offset) return Envelope{a->slope + b->slope, {}};
    const Value x = or_zeros(a->offset), y = or_zeros(b->offset);
    return Envelope{a->slope + b->slope, node->Is(MapOp::kSelect) ? Select(value(operands[0]), x, y)
                                         : node->Is(MapOp::kAdd)  ? x + y
                                                                  : x - y};
  }
  if (node->Is(MapOp::kMul) || node->Is(MapOp::kDiv)) {
    const int side = node->Is(MapOp::kMul) && !Varies(operands[0], scores);
    const auto a = inner(side);
    if (!a || Varies(operands[!side], scores)) return std::nullopt;
    const Value other = value(operands[!side]), factor = node->Is(MapOp::kMul) ? other : 1 / other;
    return Envelope{a->slope * LargestMagnitude(factor), a->offset ? a->offset * factor : Value()};
  }
  if (node->Is(MapOp::kCall) && node->As<MapNode>()->function == "tanh") {
    if (const auto a = inner(0); a && !a->offset) return a;
  }
  return std::nullopt;
}

// Reduces `axis` of three in blocks.
Value ReduceBlocks(Reduction reduction, const Value& x, int axis) {
  const int64_t blocks = CeilDiv(x.dim(axis), ChainNode::kBlock);
  Dims shape = WithDim(x.shape(), axis, ChainNode::kBlock);
  shape.insert(shape.begin() + axis, blocks);
  const Value padded = PadAxis(x, axis, 0, blocks * ChainNode::kBlock - x.dim(axis),
                               IdentityOf(reduction, x.dtype()));
  return Reduce(reduction, Reshape(padded, shape), {axis + 1});
}

Value LongestRowSquared(const Value& matrices) {
  return Max(Sum(Square(matrices), {2}, kKeepDims), {1}, kKeepDims);
}

}  // namespace

std::optional<Reach> Reach::Of(const Scores& scores, const Node* logits, const Value& queries,
                               const Value& keys) {
  const std::optional<Envelope> envelope = EnvelopeOf(logits, scores);
  if (!envelope || !envelope->offset || IsBroadcastScalar(envelope->offset.node()))
    return std::nullopt;
  Reach reach{Repeats(envelope->offset)};
  // Reading a mask for each head would cost about what skipping saves.
  if (reach.repeats_.distinct() > CeilDiv(scores.batch, 2)) return std::nullopt;

  const Value peaks = ReduceBlocks(Reduction::kMax, reach.repeats_.Dropped(envelope->offset), 2);
  const Value largest = Max(peaks, {2}, kKeepDims);
  const Value drops = ReduceBlocks(Reduction::kMin, largest - Abs(largest) * kSlack - peaks, 1);
  reach.is_masked_ = drops >= kLeastDrop;
  const Value least_drop = Min(Select(reach.is_masked_, drops, INFINITY), {1, 2}, kKeepDims);

  const Value query = LongestRowSquared(queries), key = LongestRowSquared(keys);
  const Value swing = envelope->slope * Sqrt(query * key) * (2 + 2 * kSlack);
  reach.is_safe_ = swing + kUnderflow < reach.repeats_.Restored(least_drop);
  reach.finite_ = {queries, keys};
  reach.stored_ = {query.node(), key.node(), least_drop.node()};
  for (const Node* node : IngredientsOf({envelope->slope.node()}, scores).stored)
    reach.stored_.push_back(node);
  return reach;
}

void Reach::RequireFinite(const Value& matrices) {
  const auto is_same = [&](const Value& known) { return AreSame(known, matrices); };
  if (std::any_of(finite_.begin(), finite_.end(), is_same)) return;
  const Value longest = LongestRowSquared(matrices);
  is_safe_ = is_safe_ & IsFinite(longest);
  finite_.push_back(matrices);
  stored_.push_back(longest.node());
}

Reach::Formula Reach::For(bool owns_keys) const {
  const Value is_masked = owns_keys ? SwapAxes(is_masked_, 1, 2) : is_masked_;
  const int64_t blocks = is_masked.dim(2);
  const Value block = Iota(is_masked.shape(), 2);
  const Value first = Min(Select(is_masked, blocks, block), {2}, kKeepDims);
  const Value end = Max(Select(is_masked, 0, block + 1), {2}, kKeepDims);
  const Value formula = Concat({Select(is_safe_, repeats_.Restored(first), 0),
                                Select(is_safe_, repeats_.Restored(end), blocks)},
                               2);
  Nodes stored = stored_;
  stored.insert(stored.end(), {first.node(), end.node()});
  return {formula.node(), stored};
}

}  // namespace tf_opencl::compiler
