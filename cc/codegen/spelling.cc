#include "cc/codegen/spelling.h"

#include <algorithm>
#include <cmath>

#include "cc/base/error.h"
#include "cc/ir/element.h"
#include "cc/ir/routine.h"

namespace tf_opencl::compiler {
namespace {

using ir::DType;
using ir::MapOp;

std::string SpellFloat(double value, DType dtype) {
  const bool is_double = dtype == DType::kFloat64;
  if (!std::isfinite(value)) {
    const char* name = std::isnan(value) ? "NAN" : value < 0 ? "-INFINITY" : "INFINITY";
    return StrCat("(", is_double ? "(double)" : "", name, ")");
  }
  std::string digits = StrCat(value);
  if (digits.find_first_of(".e") == std::string::npos) digits += ".0";
  return StrCat("(", digits, is_double ? "" : "f", ")");
}

std::string SpellElement(const char* bytes, DType dtype) {
  if (ir::IsFloat(dtype)) return SpellFloat(ir::DecodeFloat(bytes, dtype), dtype);
  if (ir::IsComplex(dtype)) {
    const DType part = ir::RealType(dtype);
    return StrCat("((", RegisterType(dtype), ")(", SpellElement(bytes, part), ", ",
                  SpellElement(bytes + ir::SizeOf(part), part), "))");
  }
  const uint64_t bits = ir::DecodeInt(bytes, ir::UnsignedType(ir::SizeOf(dtype)));
  return StrCat("((", RegisterType(dtype), ")", bits, ir::SizeOf(dtype) == 8 ? "ul" : "u", ")");
}

// Signed overflow is undefined, so integers are computed without a sign.
std::string Unsigned(const std::string& code, DType dtype) {
  if (!ir::IsInteger(dtype)) return code;
  return StrCat(ir::SizeOf(dtype) == 8 ? "(ulong)" : "(uint)", code);
}

// Some devices trap on a zero divisor, and on the least integer divided by -1.
std::string SpellIntegerDivision(MapOp op, DType dtype, const std::string& a,
                                 const std::string& b) {
  const Type type = RegisterType(dtype);
  const bool is_signed = ir::IsSignedInteger(dtype);
  const std::string traps = StrCat(b, " == 0", is_signed ? " || " + b + " == -1" : "");
  const std::string by_minus_one = op == MapOp::kDiv ? "-" + Unsigned(a, dtype) : "0";
  return StrCat(b, " == 0 ? (", type,
                ")-1 : ", is_signed ? StrCat(b, " == -1 ? (", type, ")", by_minus_one, " : ") : "",
                a, op == MapOp::kDiv ? " / " : " % ", "(", traps, " ? 1 : ", b, ")");
}

std::string SpellCast(const std::string& x, DType from, DType to) {
  if (to == DType::kBool) return x + " != 0";
  if (ir::IsHalf(to)) return StrCat("round_", to, "((float)", x, ")");
  // As on the CPU, a float wraps around on its way to a narrow integer.
  const bool wraps =
      ir::IsFloat(from) && ir::IsInteger(to) && to != DType::kInt32 && ir::SizeOf(to) < 8;
  return StrCat("(", RegisterType(to), ")", wraps ? "(long)" : "", x);
}

// Whether rounding the node to a half type can change nothing.
bool IsExactIn(const ir::Node* node, DType half, int steps = 0) {
  constexpr int kMostSteps = 4;
  if (node->dtype == half || ir::IsZeros({node, {node->size}})) return true;
  const auto* map = node->As<ir::MapNode>();
  if (!map || node->dtype != DType::kFloat32 || steps == kMostSteps) return false;
  const bool only_picks = node->Is(MapOp::kCast) || node->Is(MapOp::kNeg) ||
                          node->Is(MapOp::kMin) || node->Is(MapOp::kMax) ||
                          node->Is(MapOp::kSelect) || map->function == "fabs";
  return only_picks &&
         std::all_of(node->operands.begin() + node->Is(MapOp::kSelect), node->operands.end(),
                     [&](const ir::Node* operand) { return IsExactIn(operand, half, steps + 1); });
}

std::string SpellOperator(MapOp op, DType dtype, const std::string& a, const std::string& b) {
  const auto infix = [&](const char* symbol) { return StrCat(a, " ", symbol, " ", b); };
  const auto wrapping = [&](const char* symbol) {
    return StrCat(Unsigned(a, dtype), " ", symbol, " ", Unsigned(b, dtype));
  };
  const auto choose = [&](const char* symbol) {
    const std::string or_nan = ir::IsFloat(dtype) ? StrCat(" || ", a, " != ", a) : "";
    return SpellChoice(infix(symbol) + or_nan, a, b, dtype);
  };
  switch (op) {
    case MapOp::kAdd:
      return wrapping("+");
    case MapOp::kSub:
      return wrapping("-");
    case MapOp::kMul:
      return wrapping("*");
    case MapOp::kDiv:
      return ir::IsFloat(dtype) ? infix("/") : SpellIntegerDivision(op, dtype, a, b);
    case MapOp::kRem:
      return ir::IsFloat(dtype) ? StrCat("fmod(", a, ", ", b, ")")
                                : SpellIntegerDivision(op, dtype, a, b);
    case MapOp::kMin:
      return choose("<=");
    case MapOp::kMax:
      return choose(">=");
    case MapOp::kEq:
      return infix("==");
    case MapOp::kNe:
      return infix("!=");
    case MapOp::kLt:
      return infix("<");
    case MapOp::kLe:
      return infix("<=");
    case MapOp::kAnd:
      return infix("&");
    case MapOp::kOr:
      return infix("|");
    case MapOp::kXor:
      return infix("^");
    case MapOp::kShl:
      return wrapping("<<");
    case MapOp::kShr:
      return infix(">>");
    default:
      Fail(Code::kInternal, "tf_opencl: operation ", static_cast<int>(op), " is not binary");
  }
}

}  // namespace

std::string FromStorage(const std::string& code, DType dtype) {
  return ir::IsHalf(dtype) ? StrCat("from_", dtype, "(", code, ")") : code;
}

std::string ToStorage(const std::string& code, DType dtype) {
  return ir::IsHalf(dtype) ? StrCat("to_", dtype, "(", code, ")") : code;
}

std::string FromBits(const std::string& code, DType dtype) {
  const std::string bits = ir::StorageTypeName(ir::UnsignedType(ir::SizeOf(dtype)));
  return FromStorage(StrCat("as_", ir::StorageTypeName(dtype), "((", bits, ")", code, ")"), dtype);
}

std::string Dereference(const Type& pointer, const std::string& tensor, const std::string& offset) {
  return StrCat("*(", pointer, ")(", tensor, " + ", offset, ")");
}

// Mesa 22.3 crashes on a ?: between a signed byte and a constant.
std::string SpellChoice(const std::string& condition, const std::string& a, const std::string& b,
                        DType dtype) {
  if (dtype != DType::kInt8) return StrCat(condition, " ? ", a, " : ", b);
  return StrCat("select((char)", b, ", (char)", a, ", (char)(", condition, "))");
}

std::string SpellLiteral(const ir::Node* node) {
  return SpellElement(node->As<ir::ConstantNode>()->bytes.data(), node->dtype);
}

std::string SpellMap(const ir::Node* node, const std::vector<std::string>& operands) {
  const ir::MapNode& map = *node->As<ir::MapNode>();
  const DType from = node->operands[0]->dtype;
  const std::string& x = operands[0];
  switch (map.op) {
    case MapOp::kNeg:
      return "-" + Unsigned(x, from);
    case MapOp::kNot:
      return (from == DType::kBool ? "!" : "~") + x;
    case MapOp::kSelect:
      return SpellChoice(x, operands[1], operands[2], node->dtype);
    case MapOp::kCast:
      if (ir::IsHalf(node->dtype) && from == DType::kFloat32 &&
          IsExactIn(node->operands[0], node->dtype))
        return x;
      return SpellCast(x, from, node->dtype);
    case MapOp::kBitcast:
      return FromStorage(
          StrCat("as_", ir::StorageTypeName(node->dtype), "(", ToStorage(x, from), ")"),
          node->dtype);
    case MapOp::kReal:
      return x + ".x";
    case MapOp::kImag:
      return x + ".y";
    case MapOp::kComplex:
      return StrCat("(", RegisterType(node->dtype), ")(", StrJoin(operands, ", "), ")");
    case MapOp::kCall:
      return StrCat(map.function, map.file.empty() ? "" : "_" + ir::StorageTypeName(from), "(",
                    StrJoin(operands, ", "), ")");
    default:
      return SpellOperator(map.op, from, x, operands[1]);
  }
}

std::string SpellCombination(ir::Reduction reduction, DType dtype, const std::string& a,
                             const std::string& b) {
  return SpellOperator(ir::CombinerOf(reduction), dtype, a, b);
}

}  // namespace tf_opencl::compiler
