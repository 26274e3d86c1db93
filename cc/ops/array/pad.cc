// Ops that enlarge a tensor: padding, tiling and broadcasting.

#include "cc/ops/array/indexing.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

Value PadOp(OpCall& call) {
  Value x = call.Input(0);
  const Margins margins = ReadMargins(call, 1, x.rank(), "paddings");
  if (call.num_inputs() == 2) return Pad(x, margins.before, margins.after);
  RequireRank(call.Input(2), 0, "constant_values");
  return Pad(x, margins.before, margins.after, call.Input(2));
}

// How many elements at each edge the mirror leaves out.
int MirrorGap(const OpCall& call) { return call.StringAttr("mode") == "REFLECT" ? 1 : 0; }

void RequireMirrorFits(int64_t before, int64_t after, int64_t size, int gap) {
  Require(before <= size - gap && after <= size - gap, "paddings ", before, " and ", after,
          " are too large to mirror an axis of size ", size);
}

Value MirrorPad(OpCall& call) {
  Value x = call.Input(0);
  const Margins margins = ReadMargins(call, 1, x.rank(), "paddings");
  const int gap = MirrorGap(call);
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t size = x.dim(axis), before = margins.before[axis], after = margins.after[axis];
    if (before == 0 && after == 0) continue;
    RequireMirrorFits(before, after, size, gap);
    Value i = Positions(before + size + after) - before;
    x = Take(x, Select(i < 0, (gap - 1) - i, Select(i < size, i, (2 * size - 1 - gap) - i)), axis);
  }
  return x;
}

Value MirrorPadGrad(OpCall& call) {
  Value dy = call.Input(0);
  const Margins margins = ReadMargins(call, 1, dy.rank(), "paddings");
  const int gap = MirrorGap(call);
  for (int axis = 0; axis < dy.rank(); ++axis) {
    const int64_t before = margins.before[axis], after = margins.after[axis];
    if (before == 0 && after == 0) continue;
    const int64_t size = dy.dim(axis) - before - after;
    RequireMirrorFits(before, after, size, gap);
    Value head = Reverse(SliceAxis(dy, axis, 0, before), {axis});
    Value tail = Reverse(SliceAxis(dy, axis, before + size, after), {axis});
    dy = SliceAxis(dy, axis, before, size) + PadAxis(head, axis, gap, size - gap - before) +
         PadAxis(tail, axis, size - gap - after, gap);
  }
  return dy;
}

Value Tile(OpCall& call) {
  Value x = call.Input(0);
  RequireShape(call.Input(1), {x.rank()}, "multiples");
  const Dims multiples = call.Ints(1);
  Dims once, repeated, shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    Require(multiples[axis] >= 0, "multiples must not be negative, but are ", multiples);
    once.insert(once.end(), {1, x.dim(axis)});
    repeated.insert(repeated.end(), {multiples[axis], x.dim(axis)});
    shape.push_back(NumElements({multiples[axis], x.dim(axis)}));
  }
  return Reshape(BroadcastTo(Reshape(x, once), repeated), shape);
}

Value BroadcastToOp(OpCall& call) {
  return BroadcastTo(call.Input(0), ReadShape(call, 1, "shape"));
}

TF_OPENCL_REGISTER_OPS {
  Register("Pad", PadOp).Host({"paddings"});
  Register("PadV2", PadOp).Host({"paddings"});
  Register("MirrorPad", MirrorPad).Host({"paddings"});
  Register("MirrorPadGrad", MirrorPadGrad).T(kNumbers).Host({"paddings"});
  Register("Tile", Tile).Host({"multiples"});
  Register("BroadcastTo", BroadcastToOp).Host({"shape"});
}

}  // namespace
}  // namespace tf_opencl::ops
