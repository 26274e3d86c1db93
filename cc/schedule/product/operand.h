// Where the elements of a product's operands lie, and how they are best read.

#ifndef TF_OPENCL_CC_SCHEDULE_PRODUCT_OPERAND_H_
#define TF_OPENCL_CC_SCHEDULE_PRODUCT_OPERAND_H_

#include <cstdint>
#include <optional>

#include "cc/ir/node.h"
#include "cc/schedule/index.h"

namespace tf_opencl::compiler {

// Along one axis, each `width` elements are aligned neighbours in memory, and either all there or
// all padding.
struct Access {
  bool along_k;  // Else along the rows, which are m for A and n for B.
  int width;
  int bounds = 0;  // That an element is checked against, such as the edges of a padded image.
};

// An operand whose lines, which run along its `Access`, are evenly spaced and never overlap.
struct Strides {
  int64_t offset, line;
  int64_t batch;  // Zero if there is one matrix for all.
};

// A chain of views over a stored tensor.
class ProductOperand {
 public:
  // `side` is 0 for A and 1 for B. `source` is the tensor at the end of the chain.
  ProductOperand(const ir::Node* product, int side, const ir::Node* source)
      : product_(product), side_(side), source_(source) {}

  const ir::ProductNode& product() const { return *product_->As<ir::ProductNode>(); }
  const ir::Node* source() const { return source_; }
  int64_t rows() const { return side_ ? product().n : product().m; }

  // Whether the source is a concatenation with a piece for each matrix of the batch. A loader can
  // then read the pieces where they are.
  bool IsStacked() const;
  // The place in the source.
  Position Locate(IndexSpace& space, const Index& batch, const Index& row, const Index& k) const;
  // The widest vectors of up to `max_width` elements, a power of two. Failing those, single
  // elements along the axis on which they are closest together.
  Access FindAccess(int max_width) const;
  std::optional<Strides> FindStrides(Access access) const;

 private:
  bool LiesInVectors(Access access) const;
  int CountBounds() const;
  int64_t LeastStride(bool along_k) const;

  const ir::Node* product_;
  int side_;
  const ir::Node* source_;
};

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_SCHEDULE_PRODUCT_OPERAND_H_
