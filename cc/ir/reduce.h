// Reductions. Half types yield float32. Over no elements each gives its identity.

#ifndef TF_OPENCL_CC_IR_REDUCE_H_
#define TF_OPENCL_CC_IR_REDUCE_H_

#include "cc/ir/value.h"

namespace tf_opencl::ir {

enum class Reduction { kSum, kProd, kMin, kMax };

constexpr bool kKeepDims = true;

// `axes` may repeat. An empty list reduces nothing. kMin and kMax pass NaN on.
Value Reduce(Reduction reduction, const Value& x, const Dims& axes, bool keep_dims = false);
// The same over the taps of a sliding window, whose number comes from attributes or from a
// filter's shape. The loop is unrolled, so each number of taps costs a program.
Value ReduceWindow(Reduction reduction, const Value& x, const Dims& axes);

Value Sum(const Value& x, const Dims& axes, bool keep_dims = false);
Value Prod(const Value& x, const Dims& axes, bool keep_dims = false);
Value Min(const Value& x, const Dims& axes, bool keep_dims = false);
Value Max(const Value& x, const Dims& axes, bool keep_dims = false);
Value Mean(const Value& x, const Dims& axes, bool keep_dims = false);
Value All(const Value& x, const Dims& axes, bool keep_dims = false);
Value Any(const Value& x, const Dims& axes, bool keep_dims = false);

Dims AllAxes(const Value& x);
// What a reduction gives over no elements.
Value IdentityOf(Reduction reduction, DType dtype);

}  // namespace tf_opencl::ir

#endif  // TF_OPENCL_CC_IR_REDUCE_H_
