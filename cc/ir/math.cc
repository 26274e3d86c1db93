#include "cc/ir/math.h"

#include <cmath>
#include <utility>

#include "cc/base/error.h"
#include "cc/ir/element.h"
#include "cc/ir/graph.h"
#include "cc/ir/views.h"

namespace tf_opencl::ir {
namespace {

bool IsBroadcast(const Node* node) {
  return node->As<ViewNode>() && node->operands.size() == 1 && node->operands[0]->size < node->size;
}

// Applies `map` before the broadcast, if its operands have one in common: (Tile(x) / n) then
// divides once for each element of x. Null if they have none.
const Node* MapBelowBroadcast(const MapNode& map, DType dtype, const Nodes& operands) {
  const Node* widest = operands[0];
  for (const Node* operand : operands) {
    if (!IsBroadcast(operand)) return nullptr;
    if (!IsBroadcastScalar(operand)) widest = operand;
  }
  const int64_t size = widest->operands[0]->size;
  Nodes sources;
  for (const Node* operand : operands) {
    const Node* source = operand->operands[0];
    if (source->size == 1) {
      source = BroadcastTo(Value(source, {}), {size}).node();
    } else if (source->size != size ||
               AddNode(widest->detail, source->dtype, widest->size, {source}) != operand) {
      return nullptr;
    }
    sources.push_back(source);
  }
  return AddNode(widest->detail, dtype, widest->size, {AddNode(map, dtype, size, sources)});
}

Value Map(const MapNode& map, DType dtype, const Values& operands) {
  Dims shape;
  for (const Value& operand : operands) shape = BroadcastShapes(shape, operand.shape());
  Nodes nodes;
  for (const Value& operand : operands) nodes.push_back(BroadcastTo(operand, shape).node());
  const Node* node = MapBelowBroadcast(map, dtype, nodes);
  return {node ? node : AddNode(map, dtype, NumElements(shape), nodes), shape};
}

DType Promote(DType a, DType b) {
  if (a == b) return a;
  a = ComputeType(a);
  b = ComputeType(b);
  if (RealType(a) == RealType(b)) return IsComplex(a) ? a : b;
  const auto is_index = [](DType dtype) {
    return dtype == DType::kInt32 || dtype == DType::kInt64;
  };
  Ensure(is_index(a) && is_index(b), "can't mix ", a, " and ", b);
  return DType::kInt64;
}

// The type that the Values among `operands` share, which may be a half type.
DType CommonType(const std::vector<Operand>& operands) {
  DType dtype = DType::kInvalid;
  for (const Operand& operand : operands) {
    if (!operand.value()) continue;
    const DType next = operand.value().dtype();
    dtype = dtype == DType::kInvalid ? next : Promote(dtype, next);
  }
  Ensure(dtype != DType::kInvalid, "one operand at least must be a Value");
  return dtype;
}

Values Unify(const std::vector<Operand>& operands) {
  const DType dtype = ComputeType(CommonType(operands));
  Values values;
  for (const Operand& operand : operands) values.push_back(operand.As(dtype));
  return values;
}

Value RealMap(const MapNode& map, const std::vector<Operand>& operands,
              DType result = DType::kInvalid) {
  const Values values = Unify(operands);
  Ensure(!IsComplex(values[0].dtype()), "this function is for real numbers: ", map.function);
  return Map(map, result == DType::kInvalid ? values[0].dtype() : result, values);
}

bool AnyComplex(const Operand& a, const Operand& b) { return IsComplex(CommonType({a, b})); }

struct Parts {
  Parts(const Operand& z, const Operand& other) {
    const Value value = z.As(CommonType({z, other}));
    real = Real(value);
    imag = Imag(value);
  }
  Value real, imag;
};

// Scales by the larger part of the divisor, so that no square overflows.
Value DivideComplex(const Parts& a, const Parts& b) {
  const Value scale = Maximum(Abs(b.real), Abs(b.imag));
  const Value real = b.real / scale, imag = b.imag / scale;
  const Value norm = b.real * real + b.imag * imag;
  return Select(
      scale == 0, Complex(a.real / scale, a.imag / scale),
      Complex((a.real * real + a.imag * imag) / norm, (a.imag * real - a.real * imag) / norm));
}

// Null unless `x` is a cast of bools, perhaps by way of a half type.
Value FlagsBehind(const Value& x) {
  const Node* node = x.node();
  while (node->Is(MapOp::kCast) && IsFloat(node->dtype)) node = node->operands[0];
  return node->dtype == DType::kBool ? Value(node, x.shape()) : Value();
}

// The gradient of a maximum divides flags by their count. There are then only two quotients for
// each count, which spares the large tensor a slow instruction.
Value DivideReal(const Operand& a, const Operand& b) {
  const Values v = Unify({a, b});
  const Value flags = IsFloat(v[0].dtype()) ? FlagsBehind(v[0]) : Value();
  if (!flags || v[1].size() == 1 || v[1].size() >= v[0].size())
    return Map({MapOp::kDiv}, v[0].dtype(), v);
  // Mesa would fold the quotient of a literal zero to zero, even where it is NaN.
  return Select(flags, 1 / v[1], Scalar(0, v[1].dtype()) / v[1]);
}

Value Shift(MapOp op, const Operand& a, const Operand& count) {
  const Values values = Unify({a, count});
  return RealMap({op}, {values[0], Clamp(values[1], 0, 8 * SizeOf(values[0].dtype()) - 1)});
}

Value Part(MapOp op, const Value& z) {
  if (z.node()->Is(MapOp::kComplex)) return {z.node()->operands[op == MapOp::kImag], z.shape()};
  return Map({op}, RealType(z.dtype()), {z});
}

// Whether a truncating division of `remainder`'s dividend by `divisor` rounded upwards.
Value RoundedUp(const Value& remainder, const Value& divisor) {
  return (remainder != 0) & ((remainder < 0) != (divisor < 0));
}

Value CastScalarConstant(const Value& x, DType dtype) {
  const ConstantNode& constant = *x.node()->As<ConstantNode>();
  const char* bytes = constant.bytes.data();
  const bool exact = IsInteger(x.dtype()) && (IsInteger(dtype) || x.dtype() != DType::kUint64);
  std::string cast = exact ? EncodeInt(DecodeInt(bytes, x.dtype()), dtype)
                           : EncodeFloat(DecodeFloat(bytes, x.dtype()), dtype);
  return {AddNode(ConstantNode{std::move(cast), constant.is_literal}, dtype, 1), x.shape()};
}

}  // namespace

Value Operand::As(DType dtype) const {
  if (value_) return Cast(value_, dtype);
  if (is_size_) return IntScalar(size_, dtype);
  Ensure(!IsInteger(dtype) || literal_ == std::floor(literal_), literal_, " is not an integer");
  return Literal(literal_, dtype);
}

Value operator+(const Operand& a, const Operand& b) {
  if (!AnyComplex(a, b)) return RealMap({MapOp::kAdd}, {a, b});
  const Parts x(a, b), y(b, a);
  return Complex(x.real + y.real, x.imag + y.imag);
}

Value operator-(const Operand& a, const Operand& b) {
  if (!AnyComplex(a, b)) return RealMap({MapOp::kSub}, {a, b});
  const Parts x(a, b), y(b, a);
  return Complex(x.real - y.real, x.imag - y.imag);
}

Value operator*(const Operand& a, const Operand& b) {
  if (!AnyComplex(a, b)) return RealMap({MapOp::kMul}, {a, b});
  const Parts x(a, b), y(b, a);
  return Complex(x.real * y.real - x.imag * y.imag, x.real * y.imag + x.imag * y.real);
}

Value operator/(const Operand& a, const Operand& b) {
  return AnyComplex(a, b) ? DivideComplex({a, b}, {b, a}) : DivideReal(a, b);
}

Value operator-(const Value& x) {
  return IsComplex(x.dtype()) ? Complex(-Real(x), -Imag(x)) : RealMap({MapOp::kNeg}, {x});
}

Value operator==(const Operand& a, const Operand& b) {
  if (!AnyComplex(a, b)) return RealMap({MapOp::kEq}, {a, b}, DType::kBool);
  const Parts x(a, b), y(b, a);
  return (x.real == y.real) & (x.imag == y.imag);
}

Value operator!=(const Operand& a, const Operand& b) {
  return AnyComplex(a, b) ? ~(a == b) : RealMap({MapOp::kNe}, {a, b}, DType::kBool);
}

Value Abs(const Value& x) {
  if (IsComplex(x.dtype())) return Builtin("hypot", {Real(x), Imag(x)});
  return IsFloat(x.dtype()) ? Builtin("fabs", {x}) : Select(x < 0, -x, x);
}

Value Square(const Value& x) { return x * x; }

Value operator%(const Operand& a, const Operand& b) { return RealMap({MapOp::kRem}, {a, b}); }

Value FloorDiv(const Operand& a, const Operand& b) {
  const Values v = Unify({a, b});
  if (IsFloat(v[0].dtype())) return Floor(v[0] / v[1]);
  return v[0] / v[1] - Cast(RoundedUp(v[0] % v[1], v[1]), v[0].dtype());
}

Value FloorMod(const Operand& a, const Operand& b) {
  const Values v = Unify({a, b});
  const Value remainder = v[0] % v[1];
  return Select(RoundedUp(remainder, v[1]), remainder + v[1], remainder);
}

Value operator<(const Operand& a, const Operand& b) {
  return RealMap({MapOp::kLt}, {a, b}, DType::kBool);
}

Value operator<=(const Operand& a, const Operand& b) {
  return RealMap({MapOp::kLe}, {a, b}, DType::kBool);
}

Value operator>(const Operand& a, const Operand& b) { return b < a; }

Value operator>=(const Operand& a, const Operand& b) { return b <= a; }

Value operator&(const Operand& a, const Operand& b) { return RealMap({MapOp::kAnd}, {a, b}); }

Value operator|(const Operand& a, const Operand& b) { return RealMap({MapOp::kOr}, {a, b}); }

Value operator^(const Operand& a, const Operand& b) { return RealMap({MapOp::kXor}, {a, b}); }

Value operator~(const Value& x) { return RealMap({MapOp::kNot}, {x}); }

Value operator<<(const Operand& a, const Operand& count) { return Shift(MapOp::kShl, a, count); }

Value operator>>(const Operand& a, const Operand& count) { return Shift(MapOp::kShr, a, count); }

Value Maximum(const Operand& a, const Operand& b) { return RealMap({MapOp::kMax}, {a, b}); }

Value Minimum(const Operand& a, const Operand& b) { return RealMap({MapOp::kMin}, {a, b}); }

Value Clamp(const Value& x, const Operand& low, const Operand& high) {
  return Maximum(Minimum(x, high), low);
}

Value IsNan(const Value& x) { return x != x; }

Value IsInf(const Value& x) { return Abs(x) == double{INFINITY}; }

Value IsFinite(const Value& x) { return Abs(x) < double{INFINITY}; }

Value Select(const Value& condition, const Operand& if_true, const Operand& if_false) {
  Ensure(condition.dtype() == DType::kBool, "a condition can't be ", condition.dtype());
  const DType dtype = CommonType({if_true, if_false});
  return Map({MapOp::kSelect}, dtype, {condition, if_true.As(dtype), if_false.As(dtype)});
}

Value Cast(const Value& x, DType dtype) {
  const Node* node = x.node();
  if (x.dtype() == dtype) return x;
  if (IsComplex(dtype)) {
    const DType part = RealType(dtype);
    return Complex(Cast(Real(x), part),
                   IsComplex(x.dtype()) ? Cast(Imag(x), part) : Literal(0, part));
  }
  if (IsComplex(x.dtype())) return dtype == DType::kBool ? x != 0 : Cast(Real(x), dtype);
  if (node->As<ConstantNode>() && x.size() == 1) return CastScalarConstant(x, dtype);
  if (IsHalf(dtype) && x.dtype() == DType::kFloat32 && node->Is(MapOp::kCast) &&
      node->operands[0]->dtype == dtype) {
    return {node->operands[0], x.shape()};
  }
  return Map({MapOp::kCast}, dtype, {x});
}

Value Bitcast(const Value& x, DType dtype) {
  Ensure(SizeOf(x.dtype()) == SizeOf(dtype), "can't bitcast ", x.dtype(), " to ", dtype);
  return x.dtype() == dtype ? x : Map({MapOp::kBitcast}, dtype, {x});
}

Value Widen(const Value& x) { return Cast(x, ComputeType(x.dtype())); }

Value Real(const Value& x) { return IsComplex(x.dtype()) ? Part(MapOp::kReal, x) : x; }

Value Imag(const Value& x) {
  return IsComplex(x.dtype()) ? Part(MapOp::kImag, x) : Zeros(x.shape(), x.dtype());
}

Value Conj(const Value& x) { return IsComplex(x.dtype()) ? Complex(Real(x), -Imag(x)) : x; }

Value Complex(const Operand& real, const Operand& imag) {
  const DType part = ComputeType(CommonType({real, imag}));
  Ensure(IsFloat(part), "a complex number's parts can't be ", part);
  return RealMap({MapOp::kComplex}, {real, imag}, ComplexType(part));
}

Value Builtin(const std::string& name, const std::vector<Operand>& arguments) {
  return RealMap({MapOp::kCall, name}, arguments);
}

Value Exp(const Value& x) { return Builtin("exp", {x}); }

Value Log(const Value& x) { return Builtin("log", {x}); }

Value Log1p(const Value& x) { return Builtin("log1p", {x}); }

Value Sqrt(const Value& x) { return Builtin("sqrt", {x}); }

Value Rsqrt(const Value& x) { return Builtin("rsqrt", {x}); }

Value Tanh(const Value& x) { return Builtin("tanh", {x}); }

Value Sigmoid(const Value& x) { return 1 / (1 + Exp(-x)); }

Value Floor(const Value& x) { return Builtin("floor", {x}); }

Value Ceil(const Value& x) { return Builtin("ceil", {x}); }

Value Call(const std::string& file, const std::string& name, const Values& arguments,
           DType result) {
  Values widened;
  for (const Value& argument : arguments) widened.push_back(Widen(argument));
  const DType dtype = result == DType::kInvalid ? widened.at(0).dtype() : result;
  return Cast(Map({MapOp::kCall, name, file}, ComputeType(dtype), widened), dtype);
}

}  // namespace tf_opencl::ir
