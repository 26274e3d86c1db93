// Writing rows at computed positions. There are no atomics, so results are repeatable. Rows with
// the same index are combined in the order in which they are given, except that sums of 64 or more
// go through a fixed tree. An index out of range, negative ones included, is ignored.

#ifndef TF_OPENCL_CC_IR_SCATTER_H_
#define TF_OPENCL_CC_IR_SCATTER_H_

#include <cstdint>

#include "cc/ir/value.h"

namespace tf_opencl::ir {

// With kUpdate the last of several rows wins.
enum class Combiner { kUpdate, kAdd, kSub, kMul, kDiv, kMin, kMax };

// kAscending promises that the indices are in order and in range, which spares a sort.
enum class IndexOrder { kAny, kAscending };

// `target` after target[indices[i]] = combine(target[indices[i]], updates[i]) for each i.
// `indices` is an integer tensor of any shape. `updates` is broadcast to that shape followed by
// target's remaining axes, and cast to target's type. Assigning the result to the variable that
// `target` came from touches only the indexed rows.
Value Scatter(Combiner combiner, const Value& target, const Value& indices, const Value& updates);

// The same for a target of `rows` rows that all hold the scalar `initial`, and faster than
// scattering into a broadcast. `updates` must have its full shape, and gives the type.
Value ScatterOnto(Combiner combiner, const Value& initial, int64_t rows, const Value& indices,
                  const Value& updates, IndexOrder order = IndexOrder::kAny);

// The gradient of taking rows: ScatterOnto zeros with kAdd.
Value SegmentSum(const Value& data, const Value& indices, int64_t rows,
                 IndexOrder order = IndexOrder::kAny);

}  // namespace tf_opencl::ir

#endif  // TF_OPENCL_CC_IR_SCATTER_H_
