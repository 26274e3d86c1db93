// Shapes, and lists of axes or strides.

#ifndef TF_OPENCL_CC_IR_SHAPE_H_
#define TF_OPENCL_CC_IR_SHAPE_H_

#include <cstdint>
#include <vector>

namespace tf_opencl::ir {

using Dims = std::vector<int64_t>;

// Throws kInvalidArgument for a negative size or a product that overflows.
int64_t NumElements(const Dims& shape);
Dims RowMajorStrides(const Dims& shape);
// NumPy's rule. Throws kInvalidArgument for incompatible shapes.
Dims BroadcastShapes(const Dims& a, const Dims& b);
// Maps [-rank, rank) to [0, rank), and throws kInvalidArgument for anything else.
int NormalizeAxis(int64_t axis, int rank);
// begin, begin + 1, ..., end - 1.
Dims AxisRange(int64_t begin, int64_t end);
// dims[begin:end], with Python's negative positions.
Dims SubDims(const Dims& dims, int begin, int end = INT32_MAX);
Dims JoinDims(const std::vector<Dims>& parts);
// `dims` with the entry at `axis` (which may be negative) replaced.
Dims WithDim(Dims dims, int axis, int64_t size);

}  // namespace tf_opencl::ir

#endif  // TF_OPENCL_CC_IR_SHAPE_H_
