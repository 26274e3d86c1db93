// Conversions between element types, by value and by bits.

#include "cc/ops/math/narrow_types.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

int FractionBits(DType dtype) {
  if (kFloat8s.Contains(dtype)) return dtype == kFloat8E5M2 ? 2 : 3;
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
  if (kFloat8s.Contains(to)) return IsFloat(from);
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
  Value x = call.Input(0);
  const DType from = call.TypeAttr("SrcT"), to = call.TypeAttr("DstT");
  if (from == to) return x;
  if (call.BoolAttr("Truncate") && from == kFloat8E4M3 && to == kFloat8E5M2)
    x = Select(IsNan(FromNarrow(x, from)), x, x & 0xfe);
  if (kNarrow.Contains(from)) x = FromNarrow(x, from);
  const bool truncates = call.BoolAttr("Truncate") && CanTruncate(from, to);
  const Value kept = truncates ? ClearLowBits(x, FractionBits(from) - FractionBits(to)) : x;
  if (kNarrow.Contains(to)) return ToNarrow(kept, to);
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

// The pairs that the CPU has.
bool CanCast(const OpSpec::TypeChoice& types) {
  const auto meets = [&](TypeSet a, TypeSet b) {
    return a.Contains(types.at("SrcT")) && b.Contains(types.at("DstT"));
  };
  return meets(kAllTypes | kFloat8s, kAllTypes) || meets(kFloats | kFloat8s, kFloats | kFloat8s) ||
         meets(kIntegers | kNibbles, kIntegers | kNibbles);
}

}  // namespace

TF_OPENCL_REGISTER_OPS {
  Register("Cast", CastOp)
      .Types("SrcT", kAllTypes | kNarrow)
      .Types("DstT", kAllTypes | kNarrow)
      .Where(CanCast);
  Register("Bitcast", BitcastOp).T(kNumbers).Types("type", kNumbers);
}

}  // namespace tf_opencl::ops
