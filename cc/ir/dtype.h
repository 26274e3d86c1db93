// Element types.

#ifndef TF_OPENCL_CC_IR_DTYPE_H_
#define TF_OPENCL_CC_IR_DTYPE_H_

#include <optional>
#include <string>

namespace tf_opencl::ir {

// The values are those of TensorFlow's DataType, so a type that has no name here (a string, a
// variant) still passes through the graph layer.
enum class DType {
  kInvalid = 0,
  kFloat32 = 1,
  kFloat64 = 2,
  kInt32 = 3,
  kUint8 = 4,
  kInt16 = 5,
  kInt8 = 6,
  kString = 7,
  kComplex64 = 8,
  kInt64 = 9,
  kBool = 10,
  kBfloat16 = 14,
  kUint16 = 17,
  kComplex128 = 18,
  kFloat16 = 19,
  kResource = 20,
  kVariant = 21,
  kUint32 = 22,
  kUint64 = 23,
};

// Whether a Value can have this type.
bool IsNumeric(DType dtype);
bool IsFloat(DType dtype);  // Real, of any width.
bool IsHalf(DType dtype);   // float16 or bfloat16.
bool IsComplex(DType dtype);
bool IsInteger(DType dtype);
bool IsSignedInteger(DType dtype);
bool NeedsFp64(DType dtype);
int SizeOf(DType dtype);

// The type that arithmetic is done in: float32 for the half types, else the type itself.
DType ComputeType(DType dtype);
// The type of a complex number's parts, else the type itself.
DType RealType(DType dtype);
DType ComplexType(DType part);
DType UnsignedType(int bytes);

// NumPy's name, such as "float32".
std::string Name(DType dtype);
std::optional<DType> DTypeNamed(const std::string& name);
inline void AppendPiece(std::string& out, DType dtype) { out += Name(dtype); }

}  // namespace tf_opencl::ir

#endif  // TF_OPENCL_CC_IR_DTYPE_H_
