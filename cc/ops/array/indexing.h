// Arithmetic on indices that the gather, scatter, segment and sparse ops share.

#ifndef TF_OPENCL_CC_OPS_ARRAY_INDEXING_H_
#define TF_OPENCL_CC_OPS_ARRAY_INDEXING_H_

#include <cstdint>
#include <string>

#include "cc/ir/tally.h"
#include "cc/ops/op_call.h"

namespace tf_opencl::ops {

// 0, 1, ..., size - 1.
Value Positions(int64_t size);

// Whether each index is in [0, size).
Value InRange(const Value& indices, int64_t size);
// OpCall::Check of that.
void CheckInRange(OpCall& call, const Value& indices, int64_t size, const char* name);
// The same for the result of FlatIndices, as far as the op's bad_indices_policy agrees.
void CheckByPolicy(OpCall& call, const Value& flat_indices);

// The row-major position in `shape` of each of coordinates[..., rank], or -1 if it lies outside.
Value FlatIndices(const Value& coordinates, const Dims& shape);
// The inverse, as int64.
Value Coordinates(const Value& flat_indices, const Dims& shape);

// The number of true elements, as an int64 scalar.
Value CountTrue(const Value& mask);

// Reads a scalar that decides a shape. The op waits for it anyway, so the same transfer brings
// `ok`, and kInvalidArgument is thrown unless all of that is true.
int64_t ReadSize(OpCall& call, const Value& size, const Value& ok, const std::string& message);

// The input `index`, which must be a vector.
Dims ReadVector(OpCall& call, int index, const char* name);
// The same for a vector of sizes.
Dims ReadShape(OpCall& call, int index, const char* name);
// The input `index`, which must be a scalar.
int64_t ReadScalar(OpCall& call, int index, const char* name);

struct Margins {
  Dims before;
  Dims after;
};

// The input `index`, which must hold a pair of non-negative numbers for each of `axes` axes.
Margins ReadMargins(OpCall& call, int index, int axes, const char* name);

}  // namespace tf_opencl::ops

#endif  // TF_OPENCL_CC_OPS_ARRAY_INDEXING_H_
