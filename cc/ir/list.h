// Lists of lazy tensors, which take the place of TensorFlow's tensor lists inside a cluster.

#ifndef TF_OPENCL_CC_IR_LIST_H_
#define TF_OPENCL_CC_IR_LIST_H_

#include <memory>
#include <optional>
#include <vector>

#include "cc/ir/value.h"

namespace tf_opencl::ir {

// A tensor, or one row of a tensor, or nothing for an item that is not set yet. Each step of an
// unrolled loop makes a new list, so it is cheap to copy.
class Item {
 public:
  Item() = default;
  explicit Item(const Value& whole) : tensor_(std::make_shared<const Value>(whole)) {}
  // Of a whole tensor.
  Item Row(int64_t row) const;

  explicit operator bool() const { return tensor_ != nullptr; }
  Value value() const;
  Dims shape() const;
  DType dtype() const { return tensor_->dtype(); }
  // Whether it is unset, or known to be zeros.
  bool IsBlank() const;
  bool operator==(const Item& other) const;

 private:
  friend Value StackOf(const std::vector<Item>& items);

  std::shared_ptr<const Value> tensor_;
  int64_t row_ = -1;
};
using Items = std::vector<Item>;

struct List {
  // Unknown sizes are -1. Nothing, if even the rank is unknown.
  std::optional<Dims> element_shape;
  Items items = {};
};

// A scalar of type kVariant, which no other function takes.
Value HandleOf(List list);
const List& ListOf(const Value& handle);

// There is one item at least, and all are set. Evenly spaced rows of a tensor become one view.
Value StackOf(const Items& items);
// Both have the same length.
Items SumOf(Items a, const Items& b);

}  // namespace tf_opencl::ir

#endif  // TF_OPENCL_CC_IR_LIST_H_
