// Element-wise functions, with NumPy's broadcasting.
//
// float16 and bfloat16 are storage types: arithmetic on them yields float32, and an op rounds
// once, when its result is cast to the output's type. int32 meets int64 as int64, and a real
// meets a complex number as a complex one. Any other mix of types needs a Cast.

#ifndef TF_OPENCL_CC_IR_MATH_H_
#define TF_OPENCL_CC_IR_MATH_H_

#include <cstdint>
#include <string>
#include <vector>

#include "cc/ir/value.h"

namespace tf_opencl::ir {

// A Value, or a C++ number that takes the type of the other operands. An `int` or a `double`
// becomes a Literal. An `int64_t` is taken for a size and becomes a kernel argument.
class Operand {
 public:
  Operand(const Value& value) : value_(value) {}
  Operand(double literal) : literal_(literal) {}
  Operand(int literal) : literal_(literal) {}
  Operand(int64_t size) : size_(size), is_size_(true) {}

  // Null for a C++ number.
  const Value& value() const { return value_; }
  Value As(DType dtype) const;

 private:
  Value value_;
  double literal_ = 0;
  int64_t size_ = 0;
  bool is_size_ = false;
};

// These also take complex numbers. Integers wrap around.
Value operator+(const Operand& a, const Operand& b);
Value operator-(const Operand& a, const Operand& b);
Value operator*(const Operand& a, const Operand& b);
// Integers truncate towards zero. On the device, division by zero gives all bits set.
Value operator/(const Operand& a, const Operand& b);
Value operator-(const Value& x);
Value operator==(const Operand& a, const Operand& b);
Value operator!=(const Operand& a, const Operand& b);
Value Abs(const Value& x);
Value Square(const Value& x);

// Has the sign of `a`, like C's % and fmod.
Value operator%(const Operand& a, const Operand& b);
// Python's // and %.
Value FloorDiv(const Operand& a, const Operand& b);
Value FloorMod(const Operand& a, const Operand& b);

Value operator<(const Operand& a, const Operand& b);
Value operator<=(const Operand& a, const Operand& b);
Value operator>(const Operand& a, const Operand& b);
Value operator>=(const Operand& a, const Operand& b);

// Logical for bool, bitwise for integers.
Value operator&(const Operand& a, const Operand& b);
Value operator|(const Operand& a, const Operand& b);
Value operator^(const Operand& a, const Operand& b);
Value operator~(const Value& x);
// The count is clamped to [0, bits - 1].
Value operator<<(const Operand& a, const Operand& count);
Value operator>>(const Operand& a, const Operand& count);

// NaN wins.
Value Maximum(const Operand& a, const Operand& b);
Value Minimum(const Operand& a, const Operand& b);
Value Clamp(const Value& x, const Operand& low, const Operand& high);
Value IsNan(const Value& x);
Value IsInf(const Value& x);
Value IsFinite(const Value& x);

// Keeps a half type if both sides have it. At least one side must be a Value.
Value Select(const Value& condition, const Operand& if_true, const Operand& if_false);

// TensorFlow's Cast. Floats truncate towards zero; a complex number gives its real part.
Value Cast(const Value& x, DType dtype);
// Between types of one width.
Value Bitcast(const Value& x, DType dtype);
// Cast to ComputeType.
Value Widen(const Value& x);

// A real `x` counts as x + 0i.
Value Real(const Value& x);
Value Imag(const Value& x);
Value Conj(const Value& x);
Value Complex(const Operand& real, const Operand& imag);

// An OpenCL C built-in whose arguments and result share one real type, such as "atan2".
Value Builtin(const std::string& name, const std::vector<Operand>& arguments);
Value Exp(const Value& x);
Value Log(const Value& x);
Value Log1p(const Value& x);
Value Sqrt(const Value& x);
Value Rsqrt(const Value& x);
Value Tanh(const Value& x);
Value Sigmoid(const Value& x);
Value Floor(const Value& x);
Value Ceil(const Value& x);

// A scalar function from kernels/<file>.cl. The file is included once for each compute type of
// the first argument, with T defined as that type, T_IS_DOUBLE as 0 or 1, and FN(name) as a name
// unique to the type. The function must be declared as FN(name). Arguments keep their own
// compute types. The result has the type `result`, by default T.
Value Call(const std::string& file, const std::string& name, const Values& arguments,
           DType result = DType::kInvalid);

}  // namespace tf_opencl::ir

#endif  // TF_OPENCL_CC_IR_MATH_H_
