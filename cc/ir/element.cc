#include "cc/ir/element.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace tf_opencl::ir {
namespace {

template <typename T>
std::string BytesOf(T value) {
  return std::string(reinterpret_cast<const char*>(&value), sizeof value);
}

template <typename T>
T Read(const void* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// A 16-bit float has a sign bit, then an exponent, then this many bits of fraction.
int FractionBits(DType dtype) { return dtype == DType::kFloat16 ? 10 : 7; }

uint16_t EncodeHalf(float value, int fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const int infinity = 0x7fff >> fraction_bits << fraction_bits;
  const int sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value)) return sign | infinity | 1 << (fraction_bits - 1);
  if (std::isinf(value)) return sign | infinity;
  const int exponent = std::max(value == 0 ? -bias : std::ilogb(value), 1 - bias);
  const double units =
      std::nearbyint(std::ldexp(std::fabs(double{value}), fraction_bits - exponent));
  // `units` holds the leading one, which carries into the exponent.
  return sign | std::min(((exponent + bias - 1) << fraction_bits) + int(units), infinity);
}

double DecodeHalf(uint16_t bits, int fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const int exponent = (bits & 0x7fff) >> fraction_bits;
  const int fraction = bits & ((1 << fraction_bits) - 1);
  double magnitude = std::ldexp(fraction + (exponent ? 1 << fraction_bits : 0),
                                std::max(exponent, 1) - bias - fraction_bits);
  if (exponent == 2 * bias + 1) magnitude = fraction ? NAN : INFINITY;
  return bits & 0x8000 ? -magnitude : magnitude;
}

}  // namespace

std::string EncodeFloat(double value, DType dtype) {
  if (IsComplex(dtype)) return EncodeFloat(value, RealType(dtype)) + EncodeInt(0, RealType(dtype));
  if (IsHalf(dtype)) return BytesOf(EncodeHalf(static_cast<float>(value), FractionBits(dtype)));
  if (dtype == DType::kFloat32) return BytesOf(static_cast<float>(value));
  if (dtype == DType::kFloat64) return BytesOf(value);
  if (dtype == DType::kBool) return EncodeInt(value != 0, dtype);
  if (value >= 0x1p63 && value < 0x1p64) return EncodeInt(static_cast<uint64_t>(value), dtype);
  return EncodeInt(std::fabs(value) < 0x1p63 ? static_cast<int64_t>(value) : INT64_MIN, dtype);
}

std::string EncodeInt(int64_t value, DType dtype) {
  if (dtype == DType::kBool) return BytesOf(value != 0);
  if (IsInteger(dtype)) return BytesOf(value).substr(0, SizeOf(dtype));
  if (dtype == DType::kFloat32) return BytesOf(static_cast<float>(value));
  return EncodeFloat(static_cast<double>(value), dtype);
}

double DecodeFloat(const char* element, DType dtype) {
  if (IsHalf(dtype)) return DecodeHalf(Read<uint16_t>(element), FractionBits(dtype));
  if (RealType(dtype) == DType::kFloat32) return Read<float>(element);
  if (RealType(dtype) == DType::kFloat64) return Read<double>(element);
  if (dtype == DType::kUint64) return static_cast<double>(Read<uint64_t>(element));
  return static_cast<double>(DecodeInt(element, dtype));
}

int64_t DecodeInt(const char* element, DType dtype) {
  const int bytes = std::min(SizeOf(dtype), 8);
  uint64_t bits = 0;
  std::memcpy(&bits, element, bytes);
  const int spare = 64 - 8 * bytes;
  return IsSignedInteger(dtype) ? static_cast<int64_t>(bits << spare) >> spare : bits;
}

}  // namespace tf_opencl::ir
