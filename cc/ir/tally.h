// Finding and counting the elements of a vector, without sorting it.

#ifndef TF_OPENCL_CC_IR_TALLY_H_
#define TF_OPENCL_CC_IR_TALLY_H_

#include <cstdint>

#include "cc/ir/value.h"

namespace tf_opencl::ir {

// The positions of the `count` true elements of a vector, by default of its length's IndexType.
// If there are fewer, the rest of the result is undefined.
Value TruePositions(const Value& mask, int64_t count, DType dtype = DType::kInvalid);

// For each element of a real or bool vector, the position of the first that equals it, as int32.
// NaN equals nothing.
Value FirstOccurrences(const Value& x);

// How often each of [0, size) occurs among `indices`, which may have any shape.
Value Occurrences(const Value& indices, int64_t size);

}  // namespace tf_opencl::ir

#endif  // TF_OPENCL_CC_IR_TALLY_H_
