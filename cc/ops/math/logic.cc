// Comparisons, selection, and logical and bitwise ops.

#include <algorithm>

#include "cc/ops/math/elementwise.h"

namespace tf_opencl::ops {
namespace {

bool CanBroadcast(const Value& x, const Value& y) {
  for (int axis = -std::min(x.rank(), y.rank()); axis < 0; ++axis) {
    if (x.dim(axis) != y.dim(axis) && x.dim(axis) != 1 && y.dim(axis) != 1) return false;
  }
  return true;
}

Value Equal(OpCall& call) {
  const Value x = call.Input(0), y = call.Input(1);
  if (call.BoolAttr("incompatible_shape_error") || CanBroadcast(x, y)) return x == y;
  return Literal(0, DType::kBool);
}

Value ApproximateEqual(OpCall& call) {
  const Value x = call.Input(0), y = call.Input(1);
  RequireShape(y, x.shape(), "y");
  return Abs(x - y) <= call.FloatAttr("tolerance");
}

// The condition is a scalar, or chooses rows, or has the full shape.
Value SelectV1(OpCall& call) {
  Value condition = call.Input(0);
  const Value x = call.Input(1), y = call.Input(2);
  RequireShape(y, x.shape(), "the 'else' value");
  if (condition.rank() == 1 && x.rank() > 1) {
    RequireShape(condition, {x.dim(0)}, "condition");
    condition = Reshape(condition, WithDim(Dims(x.rank(), 1), 0, x.dim(0)));
  } else if (condition.rank() > 0) {
    RequireShape(condition, x.shape(), "condition");
  }
  return Select(condition, x, y);
}

Value SelectV2(OpCall& call) { return Select(call.Input(0), call.Input(1), call.Input(2)); }

Value And(const Value& x, const Value& y) { return x & y; }
Value Or(const Value& x, const Value& y) { return x | y; }
Value Not(const Value& x) { return ~x; }

Value PopulationCount(const Value& x) {
  return Builtin("popcount", {Cast(Bitcast(x, UnsignedType(SizeOf(x.dtype()))), DType::kUint64)});
}

}  // namespace

TF_OPENCL_REGISTER_OPS {
  Register("Equal", Equal);
  Register("NotEqual", [](OpCall& call) { return ~Equal(call); });
  Register("ApproximateEqual", ApproximateEqual).T(kFullFloats);
  RegisterBinary("Less", [](auto& x, auto& y) { return x < y; }).T(kReals);
  RegisterBinary("LessEqual", [](auto& x, auto& y) { return x <= y; }).T(kReals);
  RegisterBinary("Greater", [](auto& x, auto& y) { return x > y; }).T(kReals);
  RegisterBinary("GreaterEqual", [](auto& x, auto& y) { return x >= y; }).T(kReals);
  Register("Select", SelectV1);
  Register("SelectV2", SelectV2);

  RegisterBinary("LogicalAnd", And);
  RegisterBinary("LogicalOr", Or);
  RegisterUnary("LogicalNot", Not);
  RegisterBinary("BitwiseAnd", And).T(kIntegers);
  RegisterBinary("BitwiseOr", Or).T(kIntegers);
  RegisterBinary("BitwiseXor", [](auto& x, auto& y) { return x ^ y; }).T(kIntegers);
  RegisterUnary("Invert", Not).T(kIntegers);
  RegisterBinary("LeftShift", [](auto& x, auto& y) { return x << y; }).T(kIntegers);
  RegisterBinary("RightShift", [](auto& x, auto& y) { return x >> y; }).T(kIntegers);
  RegisterUnary("PopulationCount", PopulationCount).T(kIntegers);
}

}  // namespace tf_opencl::ops
