// Matrix products, and the bias that usually follows them.

#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

Value Product(const Value& a, const Value& b) {
  Require(a.dim(-1) == b.dim(-2), "Matrix size-incompatible: ", a.shape(), " cannot multiply ",
          b.shape(), " (after any transposition)");
  return MatMul(a, b);
}

Value MatMulOp(OpCall& call) {
  const auto operand = [&](int index, const char* name, const char* transpose) {
    Value x = call.Input(index);
    RequireRank(x, 2, name);
    return call.BoolAttr(transpose) ? SwapAxes(x, 0, 1) : x;
  };
  return Product(operand(0, "a", "transpose_a"), operand(1, "b", "transpose_b"));
}

Value BatchMatMulV2(OpCall& call) {
  const auto operand = [&](int index, const char* name, const char* adjoint) {
    Value x = Cast(call.Input(index), call.OutputType(0));
    RequireMinRank(x, 2, name);
    if (!call.BoolAttr(adjoint)) return x;
    return SwapAxes(IsComplex(x.dtype()) ? Conj(x) : x, -2, -1);
  };
  return Product(operand(0, "x", "adj_x"), operand(1, "y", "adj_y"));
}

Value BatchMatMul(OpCall& call) {
  const Value x = call.Input(0), y = call.Input(1);
  RequireMinRank(x, 2, "x");
  RequireMinRank(y, 2, "y");
  Require(SubDims(x.shape(), 0, -2) == SubDims(y.shape(), 0, -2),
          "x and y must have the same batch dimensions, but have shapes ", x.shape(), " and ",
          y.shape());
  return BatchMatMulV2(call);
}

// Besides equal types, bytes may stand in for bfloat16, and two bytes may yield int32.
bool IsProductOfKnownTypes(const OpSpec::TypeChoice& types) {
  const DType a = types.at("Ta"), b = types.at("Tb"), out = types.at("Tout");
  const bool a_is_byte = SizeOf(a) == 1, b_is_byte = SizeOf(b) == 1;
  if (a_is_byte && b_is_byte) return out == DType::kInt32;
  if (a_is_byte || b_is_byte) return out == DType::kBfloat16 && (a == out || b == out);
  return a == out && b == out;
}

int ChannelAxis(const OpCall& call, const Value& x) {
  RequireMinRank(x, 2, "the input");
  const bool first = call.HasAttr("data_format") && call.StringAttr("data_format") == "NCHW";
  return first ? 1 : x.rank() - 1;
}

Value BiasAdd(OpCall& call) {
  const Value x = call.Input(0), bias = call.Input(1);
  const int axis = ChannelAxis(call, x);
  RequireShape(bias, {x.dim(axis)}, "bias");
  return x + Reshape(bias, WithDim(Dims(x.rank() - axis, 1), 0, bias.size()));
}

Value BiasAddGrad(OpCall& call) {
  const Value dy = call.Input(0);
  Dims axes = AllAxes(dy);
  axes.erase(axes.begin() + ChannelAxis(call, dy));
  return Sum(dy, axes);
}

TF_OPENCL_REGISTER_OPS {
  constexpr TypeSet kProductTypes = kFloats | kComplexes | kIndices;
  Register("MatMul", MatMulOp).T(kProductTypes);
  Register("BatchMatMul", BatchMatMul).T(kProductTypes);
  Register("BatchMatMulV2", BatchMatMulV2).T(kProductTypes);
  Register("BatchMatMulV3", BatchMatMulV2)
      .Types("Tout", kProductTypes)
      .Where(IsProductOfKnownTypes);
  Register("BiasAdd", BiasAdd).T(kProductTypes);
  Register("BiasAddV1", BiasAdd).T(kProductTypes);
  Register("BiasAddGrad", BiasAddGrad).T(kFloats | kComplexes);
}

}  // namespace
}  // namespace tf_opencl::ops
