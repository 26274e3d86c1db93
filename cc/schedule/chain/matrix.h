// Where the rows of a chain's matrix lie.

#ifndef TF_OPENCL_CC_SCHEDULE_CHAIN_MATRIX_H_
#define TF_OPENCL_CC_SCHEDULE_CHAIN_MATRIX_H_

#include <cstdint>
#include <optional>

#include "cc/ir/value.h"
#include "cc/schedule/index.h"

namespace tf_opencl::compiler {

// Rows are evenly spaced runs of whole, aligned vectors.
struct MatrixLayout {
  Index start;  // Of the first row, in terms of the variable `batch`.
  int64_t stride;
};

// The node under its views. A matrix is [batch, rows, depth].
const ir::Node* SourceOf(const ir::Value& matrix);

// Nothing if it lies in any other way.
std::optional<MatrixLayout> LayoutOf(const ir::Value& matrix, IndexSpace& space);

// `matrix` if it has a layout, or else a copy that has one. Zeros may be added to each row.
ir::Value WithLayout(const ir::Value& matrix);

// Whether two matrices are the same elements of one node, by whatever views.
bool AreSame(const ir::Value& a, const ir::Value& b);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_SCHEDULE_CHAIN_MATRIX_H_
