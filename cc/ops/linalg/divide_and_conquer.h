// Decompositions of batches of real matrices with one band beside the diagonal, whose largest
// element is not far above 1. Both are given as [..., n], and the band ends in a 0. The count of
// launches depends on n alone.

#ifndef TF_OPENCL_CC_OPS_LINALG_DIVIDE_AND_CONQUER_H_
#define TF_OPENCL_CC_OPS_LINALG_DIVIDE_AND_CONQUER_H_

#include "cc/ops/op_call.h"

namespace tf_opencl::ops {

// The values are in no order. The vectors are by columns.
struct Spectrum {
  Value values, left, right;
};

// The two sides' vectors are the same.
Spectrum DecomposeTridiagonal(const Value& diagonal, const Value& band);
// The band is above the diagonal. Without `wants_left`, those vectors are null.
Spectrum DecomposeBidiagonal(const Value& diagonal, const Value& band, bool wants_left);

}  // namespace tf_opencl::ops

#endif  // TF_OPENCL_CC_OPS_LINALG_DIVIDE_AND_CONQUER_H_
