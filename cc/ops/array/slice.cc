// Slices, their gradient, and assignment to them.

#include <algorithm>
#include <cstdlib>

#include "cc/ir/overwrite.h"
#include "cc/ir/scatter.h"
#include "cc/ops/array/indexing.h"
#include "cc/ops/array/moving_slice.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

// A Python subscript, resolved to one range for each axis of a tensor.
struct Subscript {
  Dims begin;
  Dims sizes;
  Dims steps;
  // `sizes` with new axes added and indexed ones dropped.
  Dims shape;

  void AddRange(int64_t first, int64_t size, int64_t step) {
    begin.push_back(size == 0 ? 0 : first);
    sizes.push_back(size);
    steps.push_back(size <= 1 ? 1 : step);
  }
};

// A bound of a range as Python clamps it. Going down, -1 stands for "before the first".
int64_t ClampBound(int64_t bound, int64_t size, int64_t step) {
  if (bound < 0) bound += size;
  return step > 0 ? std::clamp<int64_t>(bound, 0, size) : std::clamp<int64_t>(bound, -1, size - 1);
}

int64_t RangeSize(int64_t first, int64_t end, int64_t step) {
  if (step > 0) return end > first ? (end - first - 1) / step + 1 : 0;
  return end < first ? (end - first + 1) / step + 1 : 0;
}

// Reads begin, end and strides from the inputs 1 to 3.
Subscript ReadSubscript(OpCall& call, const Dims& shape) {
  const Dims begin = ReadVector(call, 1, "begin");
  const Dims end = ReadVector(call, 2, "end");
  const Dims steps = ReadVector(call, 3, "strides");
  const int terms = begin.size();
  Require(end.size() == begin.size() && steps.size() == begin.size() && terms < 32,
          "begin, end and strides must have one length, below 32, but are ", begin, ", ", end,
          " and ", steps);
  const int64_t ellipses = call.IntAttr("ellipsis_mask");
  Require((ellipses & (ellipses - 1)) == 0, "Multiple ellipses in slice spec not allowed");
  auto has = [&](const char* mask, int term) { return (call.IntAttr(mask) >> term & 1) != 0; };

  const int rank = shape.size();
  int unnamed_axes = rank;
  for (int term = 0; term < terms; ++term) {
    unnamed_axes -= !has("ellipsis_mask", term) && !has("new_axis_mask", term);
  }
  Require(unnamed_axes >= 0, "too many indices for a tensor of shape ", shape);

  Subscript subscript;
  auto add_unnamed_axes = [&] {
    for (; unnamed_axes > 0; --unnamed_axes) {
      subscript.AddRange(0, shape[subscript.sizes.size()], 1);
      subscript.shape.push_back(subscript.sizes.back());
    }
  };
  for (int term = 0; term < terms; ++term) {
    if (has("ellipsis_mask", term)) {
      add_unnamed_axes();
      continue;
    }
    if (has("new_axis_mask", term)) {
      subscript.shape.push_back(1);
      continue;
    }
    const size_t axis = subscript.sizes.size();
    const int64_t size = shape[axis];
    const int64_t step = steps[term];
    Require(step != 0, "strides[", axis, "] must be non-zero");
    if (has("shrink_axis_mask", term)) {
      Require(step > 0, "only stride 1 allowed on non-range indexing.");
      Require(begin[term] >= -size && begin[term] < size, "slice index ", begin[term],
              " of dimension ", axis, " out of bounds.");
      subscript.AddRange(ClampBound(begin[term], size, 1), 1, 1);
      continue;
    }
    const int64_t whole_first = step > 0 ? 0 : size - 1;
    const int64_t whole_end = step > 0 ? size : -1;
    const int64_t first =
        has("begin_mask", term) ? whole_first : ClampBound(begin[term], size, step);
    const int64_t stop = has("end_mask", term) ? whole_end : ClampBound(end[term], size, step);
    subscript.AddRange(first, RangeSize(first, stop, step), step);
    subscript.shape.push_back(subscript.sizes.back());
  }
  add_unnamed_axes();
  return subscript;
}

// Zeros of `shape`, with `piece` at the subscript.
Value Embed(const Value& piece, const Subscript& subscript, const Dims& shape) {
  if (piece.size() == 0) return Zeros(shape, piece.dtype());
  Dims descending, distances, before, after;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t step = subscript.steps[axis];
    const int64_t first = subscript.begin[axis];
    const int64_t last = first + (subscript.sizes[axis] - 1) * step;
    if (step < 0) descending.push_back(axis);
    distances.push_back(std::abs(step));
    before.push_back(std::min(first, last));
    after.push_back(shape[axis] - 1 - std::max(first, last));
  }
  return Pad(Dilate(Reverse(Reshape(piece, subscript.sizes), descending), distances), before,
             after);
}

// As in NumPy, the value may have more axes than the slice if they are of size 1.
Value BroadcastToSlice(Value value, const Subscript& subscript) {
  while (value.rank() > static_cast<int>(subscript.shape.size()) && value.dim(0) == 1) {
    value = Squeeze(value, 0);
  }
  return Reshape(BroadcastTo(value, subscript.shape), subscript.sizes);
}

Value Overwrite(const Value& x, const Subscript& subscript, const Value& value) {
  if (NumElements(subscript.sizes) == 0) return x;
  Value piece = BroadcastToSlice(value, subscript);

  // A few rows of a large tensor, as in a cache of keys, are written without touching the rest.
  int leading = x.rank();
  while (leading > 0 && subscript.sizes[leading - 1] == x.dim(leading - 1) &&
         subscript.steps[leading - 1] == 1) {
    --leading;
  }
  auto lead = [&](const Dims& dims) { return SubDims(dims, 0, leading); };
  const int64_t rows = NumElements(lead(x.shape()));
  const int64_t count = NumElements(lead(subscript.sizes));
  if (x.size() >= 65536 && count <= 4096 && count <= rows / 4) {
    Value indices = Slice(Reshape(Positions(rows), lead(x.shape())), lead(subscript.begin),
                          lead(subscript.sizes), lead(subscript.steps));
    Value result = Scatter(Combiner::kUpdate, Reshape(x, {rows, -1}), Flatten(indices),
                           Reshape(piece, {count, -1}));
    return Reshape(result, x.shape());
  }

  Value covered = Embed(BroadcastTo(Literal(1, DType::kBool), piece.shape()), subscript, x.shape());
  return Select(covered, Embed(piece, subscript, x.shape()), x);
}

Value StridedSlice(OpCall& call) {
  Value x = call.Input(0);
  if (const auto box = SubscriptThatMoves(call, x))
    return Reshape(SliceAt(x, box->starts, box->sizes), box->shape);
  const Subscript subscript = ReadSubscript(call, x.shape());
  return Reshape(Slice(x, subscript.begin, subscript.sizes, subscript.steps), subscript.shape);
}

Value StridedSliceGrad(OpCall& call) {
  const Dims shape = ReadShape(call, 0, "shape");
  const Value zeros = Zeros(shape, call.Input(4).dtype());
  if (const auto box = SubscriptThatMoves(call, zeros)) {
    RequireShape(call.Input(4), box->shape, "dy");
    return OverwriteAt(zeros, box->starts, Reshape(call.Input(4), box->sizes));
  }
  const Subscript subscript = ReadSubscript(call, shape);
  RequireShape(call.Input(4), subscript.shape, "dy");
  return Embed(call.Input(4), subscript, shape);
}

Value TensorStridedSliceUpdate(OpCall& call) {
  Value x = call.Input(0);
  return Overwrite(x, ReadSubscript(call, x.shape()), call.Input(4));
}

Results ResourceStridedSliceAssign(OpCall& call) {
  Value x = call.Variable(0);
  call.Assign(0, Overwrite(x, ReadSubscript(call, x.shape()), call.Input(4)));
  return {};
}

Value SliceOp(OpCall& call) {
  Value x = call.Input(0);
  RequireShape(call.Input(1), {x.rank()}, "begin");
  RequireShape(call.Input(2), {x.rank()}, "size");
  if (const Value box = SliceThatMoves(call)) return box;
  const Dims begin = call.Ints(1);
  Dims sizes = call.Ints(2);
  for (int axis = 0; axis < x.rank(); ++axis) {
    Require(begin[axis] >= 0 && begin[axis] <= x.dim(axis), "Expected begin[", axis, "] in [0, ",
            x.dim(axis), "], but got ", begin[axis]);
    const int64_t rest = x.dim(axis) - begin[axis];
    if (sizes[axis] == -1) sizes[axis] = rest;
    Require(sizes[axis] >= 0 && sizes[axis] <= rest, "Expected size[", axis, "] in [0, ", rest,
            "], but got ", sizes[axis]);
  }
  return Slice(x, begin, sizes);
}

// What keras.ops.slice_update emits. The start is moved so that the update fits. It stays data, so
// that writing to each position of a cache needs no plan of its own.
Value XlaDynamicUpdateSlice(OpCall& call) {
  const Value x = call.Input(0), update = call.Input(1), starts = call.Input(2);
  RequireRank(update, x.rank(), "update");
  RequireShape(starts, {x.rank()}, "indices");
  Dims slack;
  for (int axis = 0; axis < x.rank(); ++axis) {
    slack.push_back(x.dim(axis) - update.dim(axis));
    Require(slack.back() >= 0, "an update of shape ", update.shape(), " doesn't fit in ",
            x.shape());
  }
  const DType index = x.size() <= INT32_MAX ? starts.dtype() : DType::kInt64;
  return OverwriteAt(x, Clamp(Cast(starts, index), 0, IntConstant(slack, index)), update);
}

TF_OPENCL_REGISTER_OPS {
  Register("Slice", SliceOp).Host({"begin", "size"});
  Register("StridedSlice", StridedSlice).Host({"begin", "end", "strides"});
  Register("StridedSliceGrad", StridedSliceGrad).Host({"shape", "begin", "end", "strides"});
  Register("TensorStridedSliceUpdate", TensorStridedSliceUpdate).Host({"begin", "end", "strides"});
  Register("XlaDynamicUpdateSlice", XlaDynamicUpdateSlice);
  Register("ResourceStridedSliceAssign", ResourceStridedSliceAssign)
      .T(kStorable)
      .Host({"begin", "end", "strides"});
  Register("StridedSliceAssign", ResourceStridedSliceAssign)
      .T(kStorable)
      .Host({"begin", "end", "strides"})
      .InPlace();
}

}  // namespace
}  // namespace tf_opencl::ops
