#include "cc/passes/attention/masks.h"

#include <algorithm>
#include <optional>

#include "cc/base/arithmetic.h"
#include "cc/ir/element.h"
#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/ir/routine.h"
#include "cc/passes/attention/formula.h"
#include "cc/passes/attention/repeats.h"

namespace tf_opencl::compiler {
namespace {

using namespace ir;

constexpr int kBits = 32;
// Each takes registers in every step of a chain.
constexpr size_t kMostMasks = 2;

std::optional<double> AsLiteral(const Node* node) {
  const auto* constant = IsBroadcastScalar(node) ? node->operands[0]->As<ConstantNode>() : nullptr;
  if (!constant) return std::nullopt;
  return DecodeFloat(constant->bytes.data(), node->dtype);
}

// Dropout compares its rate with (bits & (steps - 1)) / steps. Comparing the integers instead takes
// half of the instructions that follow the draw. Any other mask stays as it is.
const Node* ComparingIntegers(const Node* mask) {
  if (!mask->Is(MapOp::kLe) || !IsBroadcastScalar(mask->operands[0])) return mask;
  const Node* fraction = mask->operands[1];
  double most_steps = 1 << 24;
  for (; fraction->Is(MapOp::kCast) && IsFloat(fraction->dtype); fraction = fraction->operands[0]) {
    if (IsHalf(fraction->dtype))
      most_steps = std::min(most_steps, fraction->dtype == DType::kFloat16 ? 0x1p11 : 0x1p8);
  }
  if (fraction->dtype != DType::kFloat32 || mask->operands[0]->dtype != DType::kFloat32 ||
      !fraction->Is(MapOp::kMul) || !fraction->operands[0]->Is(MapOp::kCast)) {
    return mask;
  }
  const Node* bits = fraction->operands[0]->operands[0];
  if (!bits->Is(MapOp::kAnd) || bits->dtype != DType::kUint32) return mask;
  const double steps = AsLiteral(bits->operands[1]).value_or(most_steps) + 1;
  if (steps > most_steps || steps != NextPowerOfTwo(steps) ||
      AsLiteral(fraction->operands[1]) != 1 / steps)
    return mask;
  const Value rate(mask->operands[0]->operands[0], {});
  const Value least = Select(rate < 1, Ceil(Maximum(rate, 0) * steps), steps);
  return (Cast(least, DType::kUint32) <= Value(bits, {bits->size})).node();
}

// From [batch, rows, columns] to [batch, rows, words]. The elements are packed in one run, and so
// all four numbers of a random block are used whatever the length of a row.
Value Packed(const Value& mask) {
  const int64_t size = mask.size(), columns = mask.dim(2);
  const Value truths =
      Reshape(PadAxis(Flatten(mask), 0, 0, RoundUp(size, kBits) - size), {-1, kBits});
  const Value powers = Literal(1, DType::kUint32) << Cast(Iota({kBits}, 0), DType::kUint32);
  const Value run = ReduceWindow(Reduction::kSum, Select(truths, powers, 0), {1});
  const Dims shape = WithDim(mask.shape(), 2, CeilDiv(columns, kBits));
  if (columns % kBits == 0) return Reshape(run, shape);

  const Dims grid = {size / columns, shape[2]};
  const DType index = IndexType(size + kBits);
  const Value first = Iota(grid, 0, index) * columns + Iota(grid, 1, index) * kBits;
  const Value word = first >> 5, shift = Cast(first & (kBits - 1), DType::kUint32);
  const Value words = At(run, {word}) >> shift | At(run, {word + 1}) << 1 << (kBits - 1 - shift);
  return Reshape(Materialize(words), shape);
}

Value TransposedBits(const Value& words, int64_t columns) {
  constexpr int kPatch = 8;
  const int64_t rows = words.dim(1);
  Routine routine;
  routine.file = "routines/transpose_bits";
  routine.entry = "transpose_bits";
  routine.defines = {{"PATCH", std::to_string(kPatch)}};
  routine.inputs = {words};
  routine.outputs = {{DType::kUint32, {words.dim(0), columns, CeilDiv(rows, kBits)}}};
  routine.sizes = {rows, columns};
  routine.items =
      words.dim(0) * RoundUp(words.dim(2), kPatch) * RoundUp(CeilDiv(rows, kBits), kPatch);
  return Run(routine)[0];
}

}  // namespace

const Node* Masks::Marked(const Node* node) {
  if (const auto made = marked_.find(node); made != marked_.end()) return made->second;
  if (!node->As<MapNode>() && node->dtype != DType::kBool) return node;
  if (node == scores_.softmax || IsBroadcastScalar(node)) return node;
  if (node->dtype == DType::kBool && !Varies(node, scores_)) return marked_[node] = Mark(node);
  Nodes operands;
  for (const Node* operand : node->operands) operands.push_back(Marked(operand));
  return marked_[node] = AddNode(node->detail, node->dtype, node->size, operands);
}

const Node* Masks::Mark(const Node* node) {
  const Value whole(ComparingIntegers(node), scores_.shape());
  const Value mask = Repeats(whole).Dropped(whole);
  // Once for each way round.
  const int64_t bytes = 2 * mask.size() / 8;
  if (words_.size() == kMostMasks || bytes > bytes_left_) return node;
  bytes_left_ -= bytes;
  const Node* mark = PrivateCopy(node);
  words_[mark] = Packed(mask);
  return mark;
}

Value Masks::WordsOf(const Node* mark, bool owns_keys) const {
  const Value& words = words_.at(mark);
  return Repeats({ComparingIntegers(mark->operands[0]), scores_.shape()})
      .Restored(owns_keys ? TransposedBits(words, scores_.keys) : words);
}

}  // namespace tf_opencl::compiler
