// The building blocks of dense linear algebra, over the routines of kernels/linalg/.
//
// All take batches of matrices. Here a matrix is held by columns, as [..., columns, rows], so that
// a work-group reads neighbouring addresses. None uses MatMul, which may round to TF32.

#ifndef TF_OPENCL_CC_OPS_LINALG_FACTORIZATIONS_H_
#define TF_OPENCL_CC_OPS_LINALG_FACTORIZATIONS_H_

#include <cstdint>
#include <string>

#include "cc/ops/op_call.h"

namespace tf_opencl::ops {

// A routine with the macros that kernels/linalg/scalar.cl needs for `dtype`.
Routine ScalarRoutine(const std::string& file, const std::string& entry, DType dtype);

void RequireSquare(const Value& x, const char* name);
Dims BatchShape(const Value& x);
// Turns rows into columns and back.
Value Flip(const Value& x);
Value Diagonal(const Value& x);
// The last axis's coordinate less the one before it. By columns, it is positive below the diagonal.
Value DiagonalOffset(const Dims& shape);
Value Eye(const Dims& batch, int64_t columns, int64_t rows, DType dtype);

// A unitary matrix Q, as a product of Householder reflectors. Column k of `vectors` holds a
// reflector from row k + shift on.
struct Reflectors {
  Value vectors;
  Value taus;
  int64_t shift = 0;

  Value Times(const Value& x) const;
  Value FirstColumns(int64_t count) const;
};

struct QrFactors {
  Reflectors q;
  Value r;  // Has as many rows as the matrix.
};
QrFactors FactorQr(const Value& x);

// Reads and writes only the lower triangle. If `x` isn't positive definite, the diagonal has a 0.
Value FactorCholesky(const Value& x);

struct LuFactors {
  Value lu;    // U, and below it L without its unit diagonal.
  Value rows;  // The int64 row of the matrix for each row of L U.
  Value exchanges;
};
LuFactors FactorLu(const Value& x);

enum class Triangle { kLower, kUpper };
// Reads only that triangle of `a`. The batches broadcast.
Value SolveTriangular(const Value& a, Triangle triangle, const Value& rhs);

}  // namespace tf_opencl::ops

#endif  // TF_OPENCL_CC_OPS_LINALG_FACTORIZATIONS_H_
