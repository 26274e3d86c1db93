// Sums that the epilogue of a product or a stencil takes down its columns, as batch normalisation
// and the gradient of a bias need them. Each work-group yields one part of such a sum.

#ifndef TF_OPENCL_CC_SCHEDULE_COLUMN_SUMS_H_
#define TF_OPENCL_CC_SCHEDULE_COLUMN_SUMS_H_

#include <cstdint>

#include "cc/ir/node.h"
#include "cc/schedule/anchors.h"
#include "cc/target/target.h"

namespace tf_opencl::compiler {

// More would crowd the registers and the local memory.
constexpr int kMaxColumnSums = 3;

inline bool MultipliesOrConvolves(const ir::Node* node) {
  return Multiplies(node) || node->As<ir::ConvolutionNode>();
}

// Whether it is a whole product or a stencil's image, whose kernel can go on with its elements.
bool HasEpilogue(const ir::Node* node);

// The number of parts in which the epilogue of `head` could take `sum`, a reduction of as many
// elements as `head` has. Zero if it can't.
int64_t PartsInEpilogue(const ir::Node* sum, const ir::Node* head, const Target& target);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_SCHEDULE_COLUMN_SUMS_H_
