// The matrix product. Its operands may be any views, so a convolution is the product of a view
// of sliding windows with the filter, and no copy of the windows is made.

#ifndef TF_OPENCL_CC_IR_PRODUCT_H_
#define TF_OPENCL_CC_IR_PRODUCT_H_

#include "cc/ir/value.h"

namespace tf_opencl::ir {

// [..., m, k] by [..., k, n], with the leading axes broadcast. Takes any number type. Pass half
// operands as they are: they reach the matrix units that way, and yield float32.
Value MatMul(const Value& a, const Value& b);
// For real operands. It never rounds to TF32, whatever the user allows.
Value FullPrecisionMatMul(const Value& a, const Value& b);

}  // namespace tf_opencl::ir

#endif  // TF_OPENCL_CC_IR_PRODUCT_H_
