#include "cc/passes/stream/dequantize.h"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "cc/ir/element.h"
#include "cc/ir/graph.h"
#include "cc/ir/ir.h"

namespace tf_opencl::compiler {
namespace {

using ir::DType;
using ir::MapOp;
using ir::Node;
using ir::Value;

// The float whose lowest bits count in ones. Putting a number there is quicker than converting it.
constexpr int kWholeBits = 0x4b000000, kExponentAt = 23;
constexpr double kWhole = 1 << 23;

Value Flat(const Node* node) { return {node, {node->size}}; }

bool IsByte(const Node* node) { return ir::IsInteger(node->dtype) && ir::SizeOf(node->dtype) == 1; }

bool Rearranges(const Node* node) {
  return node->As<ir::ConcatNode>() || (node->As<ir::ViewNode>() && node->operands.size() == 1);
}

// The value of a byte that is the same everywhere, if it is known and has no sign bit.
std::optional<int> SmallConstant(const Node* node) {
  if (node->As<ir::ViewNode>() && node->operands.size() == 1)
    return SmallConstant(node->operands[0]);
  if (node->Is(MapOp::kMin) || node->Is(MapOp::kMax)) {  // A shift clamps its count.
    const auto a = SmallConstant(node->operands[0]), b = SmallConstant(node->operands[1]);
    if (!a || !b) return std::nullopt;
    return node->Is(MapOp::kMin) ? std::min(*a, *b) : std::max(*a, *b);
  }
  const auto* constant = node->As<ir::ConstantNode>();
  if (!constant || constant->bytes.size() != 1 || constant->bytes[0] & 0x80) return std::nullopt;
  return constant->bytes[0];
}

// An operation on a byte and a small constant.
struct WithConstant {
  const Node* byte;
  int constant;
};

std::optional<WithConstant> Match(const Node* node, MapOp op) {
  for (int side = 1; node->Is(op) && side >= (op == MapOp::kSub || op == MapOp::kShr); --side) {
    if (const auto constant = SmallConstant(node->operands[side]))
      return WithConstant{node->operands[1 - side], *constant};
  }
  return std::nullopt;
}

// A byte as int32. GPUs have no arithmetic on bytes, and would extend each result anew.
Value Extended(const Node* node) {
  if (const auto constant = SmallConstant(node))
    return BroadcastTo(ir::Literal(*constant, DType::kInt32), {node->size});
  if (!node->Is(MapOp::kAnd) && !node->Is(MapOp::kXor) && !node->Is(MapOp::kShr))
    return Cast(Flat(node), DType::kInt32);
  return Flat(
      ir::AddNode(node->detail, DType::kInt32, node->size,
                  {Extended(node->operands[0]).node(), Extended(node->operands[1]).node()}));
}

// A byte as the difference of two floats.
struct Code {
  Value bits;  // Of the first, as int32.
  Value bias;
};

// (((bytes >> place) & mask) ^ flipped) - offset, for a field that lies within its byte.
Code CodeOf(const Node* bytes, int place, int mask, int flipped, int offset) {
  // Bytes are loaded as words, and shifting a field to the right would cost an instruction. So it
  // stays where it is in its half of the word, and the float's exponent makes up for that.
  const int64_t size = bytes->size, pair = size % 2 == 0 ? 2 : 1;
  const Value is_upper = Flatten(BroadcastTo(ir::Iota({1, pair}, 1), {size / pair, pair})) == 1;
  const auto by_place = [&](auto value) {
    return Select(is_upper, value(place + 8), value(place));
  };
  const Value byte = Extended(bytes) & 255;
  const Value field = Select(is_upper, byte * 256, byte) &
                      by_place([&](int at) { return ir::Literal(mask << at, DType::kInt32); });
  // As an argument, since the instruction that both masks and flips has room for only one literal.
  const Value whole = by_place([&](int at) {
    return ir::IntScalar((kWholeBits - (at << kExponentAt)) | flipped << at, DType::kInt32);
  });
  return {field ^ whole, by_place([&](int at) {
            return ir::Literal(kWhole / (1 << at) + offset, DType::kFloat32);
          })};
}

Code CodeOf(const Node* node) {
  // A signed field of a few bits is masked out, and then extended by flipping and subtracting.
  const auto less = node->dtype == DType::kInt8 ? Match(node, MapOp::kSub) : std::nullopt;
  const auto flip = Match(less ? less->byte : node, MapOp::kXor);
  if (const auto mask = Match(flip ? flip->byte : less ? less->byte : node, MapOp::kAnd)) {
    const auto shift = Match(mask->byte, MapOp::kShr);
    const bool stays = shift && shift->constant < 8 && mask->constant << shift->constant < 256;
    return CodeOf(stays ? shift->byte : mask->byte, stays ? shift->constant : 0, mask->constant,
                  flip ? flip->constant : 0, less ? less->constant : 0);
  }
  if (Rearranges(node)) {
    ir::Nodes bits, biases;
    for (const Node* operand : node->operands) {
      const Code piece = CodeOf(operand);
      bits.push_back(piece.bits.node());
      biases.push_back(piece.bias.node());
    }
    return {Flat(ir::AddNode(node->detail, DType::kInt32, node->size, bits)),
            Flat(ir::AddNode(node->detail, DType::kFloat32, node->size, biases))};
  }
  const int sign = node->dtype == DType::kInt8 ? 128 : 0;
  return CodeOf(node, 0, 255, sign, sign);
}

// The bytes that `node` holds as floats of any type, all of which hold them exactly; or null.
const Node* BytesIn(const Node* node) {
  while (node->Is(MapOp::kCast) && ir::IsFloat(node->dtype)) node = node->operands[0];
  return IsByte(node) ? node : nullptr;
}

class Dequantizer {
 public:
  Value Of(const Node* node) {
    if (!done_.count(node)) done_.emplace(node, Flatten(Compute(node)));
    return done_.at(node);
  }

 private:
  static Value Less(const Node* bytes, const ir::Operand& zero_point) {
    const Code code = CodeOf(bytes);
    return Bitcast(code.bits, DType::kFloat32) - (code.bias + zero_point);
  }

  Value Compute(const Node* node) {
    if (const Node* bytes = BytesIn(node)) return Less(bytes, 0);
    const auto operand = [&](int i) { return Of(node->operands[i]); };
    if (node->Is(MapOp::kCast) && ir::IsFloat(node->operands[0]->dtype) &&
        !ir::NeedsFp64(node->operands[0]->dtype))
      return operand(0);
    if (node->Is(MapOp::kSub)) {
      const Node* bytes = BytesIn(node->operands[0]);
      const bool has_zero_point = bytes && BytesIn(ir::UnderViews(node->operands[1])) &&
                                  node->operands[1]->operands.size() == 1;
      return has_zero_point ? Less(bytes, operand(1)) : operand(0) - operand(1);
    }
    if (node->Is(MapOp::kAdd)) return operand(0) + operand(1);
    if (node->Is(MapOp::kMul)) return operand(0) * operand(1);
    // Many weights share a divisor, and so its reciprocal.
    if (node->Is(MapOp::kDiv) && ir::UnderViews(node->operands[1])->size < node->size)
      return operand(0) * (1 / operand(1));
    if (!Rearranges(node)) return Widen(Flat(node));
    ir::Nodes pieces;
    for (const Node* piece : node->operands) pieces.push_back(Of(piece).node());
    return Flat(ir::AddNode(node->detail, DType::kFloat32, node->size, pieces));
  }

  std::unordered_map<const Node*, Value> done_;
};

}  // namespace

const Node* Dequantize(const Node* weights) { return Dequantizer().Of(weights).node(); }

}  // namespace tf_opencl::compiler
