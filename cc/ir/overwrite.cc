#include "cc/ir/overwrite.h"

#include "cc/ir/graph.h"
#include "cc/ir/ir.h"

namespace tf_opencl::ir {
namespace {

// 0 to count - 1, in a type that can address the axis.
Value Counting(int64_t count, int64_t axis_size) { return Iota({count}, 0, IndexType(axis_size)); }

Value StartOf(const Value& starts, int axis, int64_t axis_size) {
  return Cast(Pick(starts, 0, axis), IndexType(axis_size));
}

Value Selection(const Value& x, const Value& starts, Value piece) {
  Value covered = Literal(1, DType::kBool);
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t whole = x.dim(axis), size = piece.dim(axis);
    if (size == whole) continue;
    const Value source = Counting(whole, whole) - StartOf(starts, axis, whole);
    // A single row is the same wherever it goes.
    if (size > 1) piece = Take(piece, source, axis);
    const Value inside = (source >= 0) & (source < size);
    covered = covered & Reshape(inside, WithDim(Dims(x.rank(), 1), axis, -1));
  }
  return Select(covered, piece, x);
}

}  // namespace

Value SliceAt(const Value& x, const Value& starts, const Dims& sizes) {
  if (NumElements(sizes) == 0) return Zeros(sizes, x.dtype());
  Value box = x;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t whole = x.dim(axis);
    if (sizes[axis] < whole)
      box = Take(box, Counting(sizes[axis], whole) + StartOf(starts, axis, whole), axis);
  }
  return box;
}

Value OverwriteAt(const Value& x, const Value& starts, const Value& piece) {
  if (piece.size() == 0) return x;
  if (piece.size() == x.size()) return piece;
  // A small integer tensor may be wanted on the host, which can evaluate only a selection.
  if (x.node()->on_host) return Selection(x, starts, piece);
  const OverwriteNode overwrite{x.shape(), piece.shape()};
  return {AddNode(overwrite, x.dtype(), x.size(), {x.node(), starts.node(), piece.node()}),
          x.shape()};
}

Value AsSelection(const Node* node) {
  const auto& [shape, box] = *node->As<OverwriteNode>();
  return Selection({node->operands[0], shape}, {node->operands[1], {node->operands[1]->size}},
                   {node->operands[2], box});
}

}  // namespace tf_opencl::ir
