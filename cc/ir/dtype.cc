#include "cc/ir/dtype.h"

#include "cc/base/error.h"

namespace tf_opencl::ir {
namespace {

enum class Family { kOther, kBool, kSigned, kUnsigned, kFloat, kComplex };

struct Traits {
  DType dtype;
  const char* name;
  Family family;
  int bytes;
};

constexpr Traits kTraits[] = {
    {DType::kFloat32, "float32", Family::kFloat, 4},
    {DType::kInt32, "int32", Family::kSigned, 4},
    {DType::kInt64, "int64", Family::kSigned, 8},
    {DType::kBool, "bool", Family::kBool, 1},
    {DType::kFloat16, "float16", Family::kFloat, 2},
    {DType::kBfloat16, "bfloat16", Family::kFloat, 2},
    {DType::kFloat64, "float64", Family::kFloat, 8},
    {DType::kInt8, "int8", Family::kSigned, 1},
    {DType::kInt16, "int16", Family::kSigned, 2},
    {DType::kUint8, "uint8", Family::kUnsigned, 1},
    {DType::kUint16, "uint16", Family::kUnsigned, 2},
    {DType::kUint32, "uint32", Family::kUnsigned, 4},
    {DType::kUint64, "uint64", Family::kUnsigned, 8},
    {DType::kComplex64, "complex64", Family::kComplex, 8},
    {DType::kComplex128, "complex128", Family::kComplex, 16},
    {DType::kString, "string", Family::kOther, 0},
    {DType::kResource, "resource", Family::kOther, 0},
    {DType::kVariant, "variant", Family::kOther, 0},
};

const Traits& TraitsOf(DType dtype) {
  static constexpr Traits kUnknown = {DType::kInvalid, "unknown", Family::kOther, 0};
  for (const Traits& traits : kTraits) {
    if (traits.dtype == dtype) return traits;
  }
  return kUnknown;
}

}  // namespace

bool IsNumeric(DType dtype) { return TraitsOf(dtype).family != Family::kOther; }

bool IsFloat(DType dtype) { return TraitsOf(dtype).family == Family::kFloat; }

bool IsHalf(DType dtype) { return dtype == DType::kFloat16 || dtype == DType::kBfloat16; }

bool IsComplex(DType dtype) { return TraitsOf(dtype).family == Family::kComplex; }

bool IsSignedInteger(DType dtype) { return TraitsOf(dtype).family == Family::kSigned; }

bool IsInteger(DType dtype) {
  return IsSignedInteger(dtype) || TraitsOf(dtype).family == Family::kUnsigned;
}

bool NeedsFp64(DType dtype) { return RealType(dtype) == DType::kFloat64; }

int SizeOf(DType dtype) { return TraitsOf(dtype).bytes; }

DType ComputeType(DType dtype) { return IsHalf(dtype) ? DType::kFloat32 : dtype; }

DType RealType(DType dtype) {
  if (dtype == DType::kComplex64) return DType::kFloat32;
  return dtype == DType::kComplex128 ? DType::kFloat64 : dtype;
}

DType ComplexType(DType part) { return NeedsFp64(part) ? DType::kComplex128 : DType::kComplex64; }

DType UnsignedType(int bytes) {
  for (const Traits& traits : kTraits) {
    if (traits.family == Family::kUnsigned && traits.bytes == bytes) return traits.dtype;
  }
  Fail(Code::kInternal, "tf_opencl: no unsigned type has ", bytes, " bytes");
}

std::string Name(DType dtype) { return TraitsOf(dtype).name; }

std::optional<DType> DTypeNamed(const std::string& name) {
  for (const Traits& traits : kTraits) {
    if (name == traits.name) return traits.dtype;
  }
  return std::nullopt;
}

}  // namespace tf_opencl::ir
