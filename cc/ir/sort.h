// Sorting and searching along the last axis, for bool and any real type.

#ifndef TF_OPENCL_CC_IR_SORT_H_
#define TF_OPENCL_CC_IR_SORT_H_

#include <cstdint>

#include "cc/ir/value.h"

namespace tf_opencl::ir {

enum class Order { kAscending, kDescending };

struct Sorted {
  Value keys;
  // Where each key stood in its row, of the IndexType of the row's length.
  Value positions;
};

// Equal keys keep their order. NaN counts as the largest key, and the two zeros as equal. Only the
// first `limit` keys of each sorted row are found, which is much cheaper if they are few.
Sorted Sort(const Value& keys, Order order = Order::kAscending, int64_t limit = INT64_MAX);
Value ArgSort(const Value& keys, Order order = Order::kAscending);
// Sorts integers of which only those in [0, size) matter, which is cheaper if `size` is small. The
// others become `size`. The keys are of its IndexType.
Sorted SortIndices(const Value& indices, int64_t size);

// int32 or int64 elements that compare as Sort compares those of `x`.
Value OrderedIntegers(const Value& x);

enum class Side { kLeft, kRight };

// For each of values[..., m], how many elements of the ascending row sorted[..., n] are less
// (kLeft) or not greater (kRight). The leading axes must be equal. The type is IndexType(n).
Value SearchSorted(const Value& sorted, const Value& values, Side side);

}  // namespace tf_opencl::ir

#endif  // TF_OPENCL_CC_IR_SORT_H_
