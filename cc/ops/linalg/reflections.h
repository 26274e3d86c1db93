// Factorisations by Householder's reflectors, for batches of matrices that are held by columns.

#ifndef TF_OPENCL_CC_OPS_LINALG_REFLECTIONS_H_
#define TF_OPENCL_CC_OPS_LINALG_REFLECTIONS_H_

#include <cstdint>
#include <functional>

#include "cc/ops/linalg/matrices.h"

namespace tf_opencl::ops {

// A unitary matrix Q, as a product of reflectors. Column k of `vectors` holds one from row
// k + shift on.
struct Reflectors {
  Value vectors;
  Value taus;
  int64_t shift = 0;

  // `x` is continued by rows of zeros to Q's size.
  Value Times(const Value& x, bool is_triangular = false) const;
};

struct QrFactors {
  // Q x, for an x with as many rows as R.
  std::function<Value(const Value& x, bool is_triangular)> q_times;
  Value r;
};
// R has `rows` rows, which are at least as many as the shorter side. `is_scaled` says that the
// largest element is near 1, as it must be for the functions below.
QrFactors FactorQr(const Value& x, int64_t rows, bool is_scaled);

// x = left B right^H, where B is real. The last element of `band` is 0.
struct Reduced {
  Reflectors left, right;
  Value diagonal, band;
};
// Of Hermitian matrices, to tridiagonal ones. The two sides are the same.
Reduced Tridiagonalize(const Value& x);
// Of matrices that are no wider than tall, to upper bidiagonal ones.
Reduced Bidiagonalize(const Value& x);

}  // namespace tf_opencl::ops

#endif  // TF_OPENCL_CC_OPS_LINALG_REFLECTIONS_H_
