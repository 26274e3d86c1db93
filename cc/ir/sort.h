// Sorting and searching along the last axis, for bool and any real type.

#ifndef TF_OPENCL_CC_IR_SORT_H_
#define TF_OPENCL_CC_IR_SORT_H_

#include "cc/ir/value.h"

namespace tf_opencl::ir {

enum class Order { kAscending, kDescending };

// The positions that sort each row, of the IndexType of its length. Equal keys keep their order.
// NaN counts as the largest key, and the two zeros as equal.
Value ArgSort(const Value& keys, Order order = Order::kAscending);

enum class Side { kLeft, kRight };

// For each of values[..., m], how many elements of the ascending row sorted[..., n] are less
// (kLeft) or not greater (kRight). The leading axes must be equal. The type is IndexType(n).
Value SearchSorted(const Value& sorted, const Value& values, Side side);

}  // namespace tf_opencl::ir

#endif  // TF_OPENCL_CC_IR_SORT_H_
