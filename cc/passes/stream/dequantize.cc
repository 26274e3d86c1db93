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
constexpr int kWholeBits = 0x4b000000;
constexpr double kWhole = 1 << 23;

Value Flat(const Node* node) { return {node, {node->size}}; }

bool IsByte(const Node* node) { return ir::IsInteger(node->dtype) && ir::SizeOf(node->dtype) == 1; }

bool Rearranges(const Node* node) {
  return node->As<ir::ConcatNode>() || (node->As<ir::ViewNode>() && node->operands.size() == 1);
}

// The value of a byte that is the same everywhere, if it is known and has no sign bit.
std::optional<int> SmallConstant(const Node* node) {
  const auto* constant = ir::UnderViews(node)->As<ir::ConstantNode>();
  if (!constant || constant->bytes.size() != 1 || node->operands.size() > 1 ||
      constant->bytes[0] & 0x80)
    return std::nullopt;
  return constant->bytes[0];
}

// An operation on a byte and a small constant.
struct WithConstant {
  const Node* byte;
  int constant;
};

std::optional<WithConstant> Match(const Node* node, MapOp op) {
  for (int side = 1; node->Is(op) && side >= (op == MapOp::kSub); --side) {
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

// A byte as (field ^ flipped) - offset, where the field lies in [0, 255].
struct Code {
  Value field;
  int flipped, offset;
};

Code CodeOf(const Node* node) {
  // A signed field of a few bits is masked out, and then extended by flipping and subtracting.
  const auto less = node->dtype == DType::kInt8 ? Match(node, MapOp::kSub) : std::nullopt;
  const auto flip = Match(less ? less->byte : node, MapOp::kXor);
  const Node* field = flip ? flip->byte : less ? less->byte : node;
  if (Match(field, MapOp::kAnd))
    return {Extended(field), flip ? flip->constant : 0, less ? less->constant : 0};
  if (Rearranges(node)) {
    std::vector<Code> pieces;
    ir::Nodes fields;
    for (const Node* operand : node->operands)
      fields.push_back(pieces.emplace_back(CodeOf(operand)).field.node());
    Code code = pieces[0];
    code.field = Flat(ir::AddNode(node->detail, DType::kInt32, node->size, fields));
    const auto is_alike = [&](const Code& piece) {
      return piece.flipped == code.flipped && piece.offset == code.offset;
    };
    if (std::all_of(pieces.begin(), pieces.end(), is_alike)) return code;
  }
  const int sign = node->dtype == DType::kInt8 ? 128 : 0;
  return {Extended(node) & 255, sign, sign};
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
    const auto [field, flipped, offset] = CodeOf(bytes);
    const Value bias = ir::Literal(kWhole + offset, DType::kFloat32);
    return Bitcast(field ^ (kWholeBits | flipped), DType::kFloat32) - (bias + zero_point);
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
