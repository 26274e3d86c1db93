// Triangular factors and substitution, by blocks, for batches of matrices.
//
// The blocks are updated in place by the routines of kernels/linalg/block.cl. MatMul would take a
// launch and a copy more for each, which pays only for whole panels of a large solve.

#ifndef TF_OPENCL_CC_OPS_LINALG_FACTORIZATIONS_H_
#define TF_OPENCL_CC_OPS_LINALG_FACTORIZATIONS_H_

#include "cc/ops/linalg/matrices.h"

namespace tf_opencl::ops {

// By columns. Only the lower triangles count. If `x` isn't positive definite, the diagonal has a 0.
Value FactorCholesky(const Value& x);

struct LuFactors {
  Value lu;    // U, and below it L without its unit diagonal.
  Value rows;  // The row of the matrix for each row of L U.
  Value exchanges;
};
// By columns.
LuFactors FactorLu(const Value& x);

// The part of `stored` that is read, and how.
struct Triangle {
  Value stored;
  bool is_by_columns;
  bool is_lower;
  bool has_unit_diagonal = false;
  bool is_conjugated = false;
};
// `rhs` and the result are by rows. The batches broadcast.
Value SolveTriangular(const Triangle& a, const Value& rhs);

}  // namespace tf_opencl::ops

#endif  // TF_OPENCL_CC_OPS_LINALG_FACTORIZATIONS_H_
