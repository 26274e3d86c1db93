#include "cc/passes/stream/dequantize.h"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "cc/ir/element.h"
#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/schedule/stream/formula.h"

namespace tf_opencl::compiler {
namespace {

using ir::DType;
using ir::MapOp;
using ir::Node;
using ir::Value;

// The float whose lowest bits count in ones. Putting a number there is quicker than converting it.
constexpr int kWholeBits = 0x4b000000, kExponentAt = 23;
constexpr double kWhole = 1 << 23, kLeastDenormal = 0x1p-149;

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

// A byte as a float, less `bias`. A denormal one must first be multiplied by kLift and by `unit`.
struct Code {
  Value bits;  // As int32.
  Value unit, bias;
};

// (((bytes >> place) & mask) ^ flipped) - offset, for a field that lies within its byte.
struct Field {
  const Node* bytes;
  int place, mask, flipped, offset;
};

Code CodeOf(const Field& field, bool is_denormal) {
  // Bytes are loaded as words, and shifting a field to the right would cost an instruction. So it
  // stays where it is in its half of the word, and the float's exponent or unit makes up for that.
  const int64_t size = field.bytes->size, pair = size % 2 == 0 ? 2 : 1;
  const Value is_upper = Flatten(BroadcastTo(ir::Iota({1, pair}, 1), {size / pair, pair})) == 1;
  const auto by_place = [&](auto value) {
    return Select(is_upper, value(field.place + 8), value(field.place));
  };
  const Value byte = Extended(field.bytes) & 255;
  const Value masked = Select(is_upper, byte * 256, byte) & by_place([&](int at) {
                         return ir::Literal(field.mask << at, DType::kInt32);
                       });
  // As an argument, since the instruction that both masks and flips has room for only one literal.
  const Value whole = by_place([&](int at) {
    const int exponent = is_denormal ? 0 : kWholeBits - (at << kExponentAt);
    return ir::IntScalar(exponent | field.flipped << at, DType::kInt32);
  });
  const Value unit = by_place([&](int at) {
    return ir::Literal(1 / (kLeastDenormal * kLift * (1 << at)), DType::kFloat32);
  });
  return {masked ^ whole, unit, by_place([&](int at) {
            return ir::Literal((is_denormal ? 0 : kWhole / (1 << at)) + field.offset,
                               DType::kFloat32);
          })};
}

Code CodeOf(const Node* node, bool is_denormal) {
  // A signed field of a few bits is masked out, and then extended by flipping and subtracting.
  const auto less = node->dtype == DType::kInt8 ? Match(node, MapOp::kSub) : std::nullopt;
  const auto flip = Match(less ? less->byte : node, MapOp::kXor);
  if (const auto mask = Match(flip ? flip->byte : less ? less->byte : node, MapOp::kAnd)) {
    const auto shift = Match(mask->byte, MapOp::kShr);
    const bool stays = shift && shift->constant < 8 && mask->constant << shift->constant < 256;
    return CodeOf({stays ? shift->byte : mask->byte, stays ? shift->constant : 0, mask->constant,
                   flip ? flip->constant : 0, less ? less->constant : 0},
                  is_denormal);
  }
  if (Rearranges(node)) {
    std::vector<Code> pieces;
    for (const Node* operand : node->operands) pieces.push_back(CodeOf(operand, is_denormal));
    const auto rearranged = [&](Value Code::*part) {
      ir::Nodes parts;
      for (const Code& piece : pieces) parts.push_back((piece.*part).node());
      return Flat(ir::AddNode(node->detail, parts[0]->dtype, node->size, parts));
    };
    return {rearranged(&Code::bits), rearranged(&Code::unit), rearranged(&Code::bias)};
  }
  const int sign = node->dtype == DType::kInt8 ? 128 : 0;
  return CodeOf({node, 0, 255, sign, sign}, is_denormal);
}

// The bytes that `node` holds as floats of any type, all of which hold them exactly; or null.
const Node* BytesIn(const Node* node) {
  while (node->Is(MapOp::kCast) && ir::IsFloat(node->dtype)) node = node->operands[0];
  return IsByte(node) ? node : nullptr;
}

class Dequantizer {
 public:
  explicit Dequantizer(bool through_denormals) : through_denormals_(through_denormals) {}

  Value Of(const Node* node) {
    if (!done_.count(node)) done_.emplace(node, Flatten(Compute(node)));
    return done_.at(node);
  }

 private:
  static Value Exact(const Node* bytes) {
    const Code code = CodeOf(bytes, /*is_denormal=*/false);
    return Bitcast(code.bits, DType::kFloat32) - code.bias;
  }

  Value Less(const Node* bytes, const Node* zero_point) {
    const Code code = CodeOf(bytes, through_denormals_);
    Value value = Bitcast(code.bits, DType::kFloat32);
    if (through_denormals_) value = value * ir::Literal(kLift, DType::kFloat32) * code.unit;
    return value - (code.bias + Of(zero_point));
  }

  Value Compute(const Node* node) {
    if (const Node* bytes = BytesIn(node)) return Exact(bytes);
    const auto operand = [&](int i) { return Of(node->operands[i]); };
    if (node->Is(MapOp::kCast) && ir::IsFloat(node->operands[0]->dtype) &&
        !ir::NeedsFp64(node->operands[0]->dtype))
      return operand(0);
    if (node->Is(MapOp::kSub)) {
      const Node* bytes = BytesIn(node->operands[0]);
      const bool has_zero_point = bytes && BytesIn(ir::UnderViews(node->operands[1])) &&
                                  node->operands[1]->operands.size() == 1;
      return has_zero_point ? Less(bytes, node->operands[1]) : operand(0) - operand(1);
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

  const bool through_denormals_;
  std::unordered_map<const Node*, Value> done_;
};

}  // namespace

const Node* Dequantize(const Node* weights, bool through_denormals) {
  return Dequantizer(through_denormals).Of(weights).node();
}

}  // namespace tf_opencl::compiler
