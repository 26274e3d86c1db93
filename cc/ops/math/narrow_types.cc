#include "cc/ops/math/narrow_types.h"

#include <cmath>

namespace tf_opencl::ops {
namespace {

// A sign bit, and then seven bits that grow with the magnitude.
struct Float8 {
  int fraction_bits;
  int bias;
  int first_not_finite;
  int nan;

  double SmallestNormal() const { return std::ldexp(1.0, 1 - bias); }
  double SmallestSubnormal() const { return std::ldexp(SmallestNormal(), -fraction_bits); }
};

Float8 FormatOf(DType dtype) {
  return dtype == kFloat8E5M2 ? Float8{2, 15, 0x7c, 0x7e} : Float8{3, 7, 0x7f, 0x7f};
}

Value Decode(const Value& bytes, const Float8& format) {
  const Value word = Cast(bytes, DType::kUint32), code = word & 0x7f;
  const Value rebiased = code + ((127 - format.bias) << format.fraction_bits);
  Value size = Select(code < (1 << format.fraction_bits),
                      Cast(code, DType::kFloat32) * format.SmallestSubnormal(),
                      Bitcast(rebiased << (23 - format.fraction_bits), DType::kFloat32));
  size = Select(code >= format.first_not_finite, NAN, size);
  if (format.first_not_finite != format.nan)
    size = Select(code == format.first_not_finite, INFINITY, size);
  return Select(word > 0x7f, -size, size);
}

Value Encode(const Value& x, const Float8& format) {
  const bool is_double = x.dtype() == DType::kFloat64;
  const DType words = UnsignedType(SizeOf(x.dtype()));
  const int dropped = (is_double ? 52 : 23) - format.fraction_bits;
  const Value size = Abs(x), bits = Bitcast(size, words);
  // Just under half a unit, and one more for an odd result, sends ties to the even one.
  const Value rounded =
      (bits + (std::ldexp(1.0, dropped - 1) - 1) + (bits >> dropped & 1)) >> dropped;
  const Value normal = rounded - (((is_double ? 1023 : 127) - format.bias) << format.fraction_bits);
  const Value units = Minimum(size, format.SmallestNormal()) * (1 / format.SmallestSubnormal());
  const Value code = Select(size < format.SmallestNormal(), Cast(Builtin("rint", {units}), words),
                            Minimum(normal, format.first_not_finite));
  const Value sign = Bitcast(x, words) >> (8 * SizeOf(words) - 8) & 0x80;
  return Cast(Select(IsNan(x), format.nan, code) | sign, DType::kUint8);
}

}  // namespace

Value FromNarrow(const Value& bytes, DType narrow) {
  if (kFloat8s.Contains(narrow)) return Decode(bytes, FormatOf(narrow));
  const Value nibble = Cast(bytes & 15, DType::kInt8);
  return narrow == kUint4 ? nibble : (nibble ^ 8) - 8;
}

Value ToNarrow(const Value& x, DType narrow) {
  if (!kFloat8s.Contains(narrow)) return Cast(Cast(x, DType::kInt64) & 15, DType::kUint8);
  return Encode(x.dtype() == DType::kFloat64 ? x : Cast(x, DType::kFloat32), FormatOf(narrow));
}

}  // namespace tf_opencl::ops
