#include "cc/ir/reduce.h"

#include <algorithm>
#include <cmath>

#include "cc/base/error.h"
#include "cc/ir/graph.h"
#include "cc/ir/views.h"

namespace tf_opencl::ir {
namespace {

// Longer windows would unroll into too much code.
constexpr int64_t kMaxUnrolledTaps = 32;

// Complex factors don't separate into parts, so they are multiplied in pairs.
Value MultiplyComplex(Value x) {
  while (x.dim(1) > 1) {
    const int64_t half = (x.dim(1) + 1) / 2;
    x = PadAxis(x, 1, 0, x.dim(1) % 2, 1);
    x = Materialize(SliceAxis(x, 1, 0, half) * SliceAxis(x, 1, half, half));
  }
  return x;
}

// Work-items multiply in an order of their own. With plain floats, one's infinity could then meet
// another's zero.
Value MultiplyScaled(ReduceNode reduce, const Value& x) {
  reduce.method = ReduceNode::Method::kScaled;
  const Value pairs = Complex(x, 0);
  const Value total(AddNode(reduce, pairs.dtype(), reduce.outer * reduce.inner, {pairs.node()}),
                    WithDim(x.shape(), 1, 1));
  return Call("scaled", "unscale", {Real(total), Imag(total)});
}

// Reduces the middle axis of three.
Value ReduceMiddle(Reduction reduction, const Value& x, bool is_window) {
  const Dims shape = WithDim(x.shape(), 1, 1);
  if (x.dim(1) == 1) return x;
  if (x.size() == 0) return BroadcastTo(IdentityOf(reduction, x.dtype()), shape);
  if (IsComplex(x.dtype())) {
    if (reduction == Reduction::kProd) return MultiplyComplex(x);
    Ensure(reduction == Reduction::kSum, "complex numbers have no order");
    return Complex(ReduceMiddle(reduction, Real(x), is_window),
                   ReduceMiddle(reduction, Imag(x), is_window));
  }
  const ReduceNode reduce{reduction, x.dim(0), x.dim(1), x.dim(2),
                          is_window && x.dim(1) <= kMaxUnrolledTaps};
  if (reduction == Reduction::kProd && IsFloat(x.dtype())) return MultiplyScaled(reduce, x);
  return {AddNode(reduce, x.dtype(), NumElements(shape), {x.node()}), shape};
}

Value ReduceAxes(Reduction reduction, const Value& x, const Dims& axes, bool keep_dims,
                 bool is_window) {
  std::vector<bool> reduced(x.rank());
  for (int64_t axis : axes) reduced[NormalizeAxis(axis, x.rank())] = true;
  int last = -1;
  for (int i = 0; i < x.rank(); ++i) {
    if (reduced[i] && x.dim(i) != 1) last = i;
  }

  // The reduced axes gather at the last of them, which leaves the innermost axis in its place.
  Dims groups[3], sizes = {1, 1, 1}, shape;
  for (int i = 0; i < x.rank(); ++i) {
    const int group = i > last ? 2 : reduced[i];
    groups[group].push_back(i);
    sizes[group] = NumElements({sizes[group], x.dim(i)});
    if (!reduced[i] || keep_dims) shape.push_back(reduced[i] ? 1 : x.dim(i));
  }
  const Value arranged = Transpose(Widen(x), JoinDims({groups[0], groups[1], groups[2]}));
  return Reshape(ReduceMiddle(reduction, Reshape(arranged, sizes), is_window), shape);
}

}  // namespace

Value IdentityOf(Reduction reduction, DType dtype) {
  if (reduction == Reduction::kMin) return Highest(dtype);
  if (reduction == Reduction::kMax) return Lowest(dtype);
  return Literal(reduction == Reduction::kProd, dtype);
}

Value Reduce(Reduction reduction, const Value& x, const Dims& axes, bool keep_dims) {
  return ReduceAxes(reduction, x, axes, keep_dims, /*is_window=*/false);
}

Value ReduceWindow(Reduction reduction, const Value& x, const Dims& axes) {
  return ReduceAxes(reduction, x, axes, /*keep_dims=*/false, /*is_window=*/true);
}

Value Sum(const Value& x, const Dims& axes, bool keep_dims) {
  return Reduce(Reduction::kSum, x, axes, keep_dims);
}

Value Prod(const Value& x, const Dims& axes, bool keep_dims) {
  return Reduce(Reduction::kProd, x, axes, keep_dims);
}

Value Min(const Value& x, const Dims& axes, bool keep_dims) {
  return Reduce(Reduction::kMin, x, axes, keep_dims);
}

Value Max(const Value& x, const Dims& axes, bool keep_dims) {
  return Reduce(Reduction::kMax, x, axes, keep_dims);
}

Value Mean(const Value& x, const Dims& axes, bool keep_dims) {
  const Value sum = Sum(x, axes, keep_dims);
  const int64_t count = x.size() / std::max<int64_t>(sum.size(), 1);
  if (count > 0) return sum / count;
  // Not 0 / 0, which Mesa's compiler takes for 0.
  return IsInteger(x.dtype()) ? sum : BroadcastTo(Literal(NAN, sum.dtype()), sum.shape());
}

Value All(const Value& x, const Dims& axes, bool keep_dims) {
  return Min(Cast(x, DType::kBool), axes, keep_dims);
}

Value Any(const Value& x, const Dims& axes, bool keep_dims) {
  return Max(Cast(x, DType::kBool), axes, keep_dims);
}

Dims AllAxes(const Value& x) { return AxisRange(0, x.rank()); }

}  // namespace tf_opencl::ir
