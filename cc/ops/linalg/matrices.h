// Views of batches of matrices. "By columns" means held as [..., columns, rows].

#ifndef TF_OPENCL_CC_OPS_LINALG_MATRICES_H_
#define TF_OPENCL_CC_OPS_LINALG_MATRICES_H_

#include <cstdint>

#include "cc/ops/op_call.h"

namespace tf_opencl::ops {

void RequireSquare(const Value& x, const char* name);
Dims BatchShape(const Value& x);
// Turns rows into columns and back.
Value Flip(const Value& x);
Value Diagonal(const Value& x);
// The last axis's coordinate less the one before it. By columns, it is positive below the diagonal.
Value DiagonalOffset(const Dims& shape);
Value Eye(const Dims& batch, int64_t columns, int64_t rows, DType dtype);

}  // namespace tf_opencl::ops

#endif  // TF_OPENCL_CC_OPS_LINALG_MATRICES_H_
