// Conversions between element types, by value and by bits.

#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

int FractionBits(DType dtype) {
  switch (RealType(dtype)) {
    case DType::kBfloat16:
      return 7;
    case DType::kFloat16:
      return 10;
    case DType::kFloat32:
      return 23;
    default:
      return 52;
  }
}

// The pairs for which the CPU heeds the Truncate attribute.
bool CanTruncate(DType from, DType to) {
  if (to == DType::kBfloat16) return from == DType::kFloat32;
  return kFullFloats.Contains(RealType(from)) && IsFloat(RealType(to)) &&
         FractionBits(to) < FractionBits(from);
}

Value Bits(const Value& x) { return Bitcast(x, UnsignedType(SizeOf(x.dtype()))); }

Value ClearLowBits(const Value& x, int count) {
  if (IsComplex(x.dtype())) {
    return Complex(ClearLowBits(Real(x), count), ClearLowBits(Imag(x), count));
  }
  return Select(IsNan(x), x, Bitcast(Bits(x) >> count << count, x.dtype()));
}

Value CastOp(OpCall& call) {
  const Value x = call.Input(0);
  const DType from = x.dtype(), to = call.OutputType(0);
  const bool truncates = call.BoolAttr("Truncate") && CanTruncate(from, to);
  const Value kept = truncates ? ClearLowBits(x, FractionBits(from) - FractionBits(to)) : x;
  return Cast(IsComplex(to) ? kept : Real(kept), to);
}

// The same bytes as unsigned integers of another size, in an order that is little-endian.
Value Regroup(const Value& words, int size) {
  const int old_size = SizeOf(words.dtype());
  if (size == old_size) return words;
  const DType dtype = UnsignedType(size);
  if (size < old_size) {
    const Value shift = Cast(Iota({old_size / size}, 0) * (8 * size), words.dtype());
    return Cast(ExpandDims(words, -1) >> shift, dtype);
  }
  const int count = size / old_size;
  const Value pieces = Cast(Reshape(words, {words.size() / count, count}), dtype);
  Value joined = Pick(pieces, 1, 0);
  for (int i = 1; i < count; ++i) joined = joined | Pick(pieces, 1, i) << 8 * old_size * i;
  return joined;
}

Dims BitcastShape(const Value& x, DType to) {
  const int from_size = SizeOf(x.dtype()), to_size = SizeOf(to);
  if (from_size == to_size) return x.shape();
  if (from_size > to_size) return JoinDims({x.shape(), {from_size / to_size}});
  Require(x.rank() > 0 && x.dim(-1) == to_size / from_size, "cannot bitcast from ", x.dtype(),
          " to ", to, ": the last axis must have size ", to_size / from_size, ", but the shape is ",
          x.shape());
  return SubDims(x.shape(), 0, -1);
}

Value BitcastOp(OpCall& call) {
  const Value x = call.Input(0);
  const DType to = call.OutputType(0), part = RealType(to);
  if (to == x.dtype()) return x;
  const Dims shape = BitcastShape(x, to);
  const Value reals = IsComplex(x.dtype()) ? Stack({Real(x), Imag(x)}, -1) : x;
  const Value parts = Bitcast(Regroup(Bits(reals), SizeOf(part)), part);
  if (!IsComplex(to)) return Reshape(parts, shape);
  const Value pairs = Reshape(parts, JoinDims({shape, {2}}));
  return Complex(Pick(pairs, -1, 0), Pick(pairs, -1, 1));
}

}  // namespace

TF_OPENCL_REGISTER_OPS {
  Register("Cast", CastOp);
  Register("Bitcast", BitcastOp).T(kNumbers).Types("type", kNumbers);
}

}  // namespace tf_opencl::ops
