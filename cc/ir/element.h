// Single elements in host memory.

#ifndef TF_OPENCL_CC_IR_ELEMENT_H_
#define TF_OPENCL_CC_IR_ELEMENT_H_

#include <cstdint>
#include <string>

#include "cc/ir/dtype.h"

namespace tf_opencl::ir {

// The bytes of `value` converted to `dtype`.
std::string EncodeFloat(double value, DType dtype);
std::string EncodeInt(int64_t value, DType dtype);

// A complex number gives its real part.
double DecodeFloat(const char* element, DType dtype);
// Signed integers are extended by their sign. Every other type of up to 8 bytes gives its bits.
int64_t DecodeInt(const char* element, DType dtype);

}  // namespace tf_opencl::ir

#endif  // TF_OPENCL_CC_IR_ELEMENT_H_
