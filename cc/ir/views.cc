#include "cc/ir/views.h"

#include <algorithm>
#include <utility>

#include "cc/base/error.h"
#include "cc/ir/graph.h"

namespace tf_opencl::ir {
namespace {

using Axis = ViewNode::Axis;

// A kernel tests each piece of a concatenation in turn, so long lists are written in place where
// they can be, and else joined in rounds.
constexpr size_t kMaxPieces = 8;
// With fewer elements, a launch for each piece would cost more than the rounds.
constexpr int64_t kLargeStack = 1 << 20;

// Drops axes of size 1 and merges those that step evenly, so that equal views are equal nodes.
std::vector<Axis> Simplify(const std::vector<Axis>& axes) {
  std::vector<Axis> simple;
  for (const Axis& axis : axes) {
    if (axis.size == 1) continue;
    if (!simple.empty() && !axis.padded() && simple.back().stride == axis.stride * axis.size) {
      const Axis outer = simple.back();
      simple.back() = {outer.size * axis.size, axis.stride, outer.low * axis.size,
                       outer.high * axis.size};
    } else {
      simple.push_back(axis);
    }
  }
  return simple;
}

Value View(const Value& x, const std::vector<Axis>& axes, int64_t offset, const Value& fill = {}) {
  Dims shape;
  for (const Axis& axis : axes) shape.push_back(axis.size);
  const int64_t size = NumElements(shape);
  if (size == 0) return {AddNode(ConstantNode{}, x.dtype(), 0), shape};

  int64_t first = offset, last = offset;
  bool padded = false;
  for (const Axis& axis : axes) {
    if (axis.low >= axis.high) return BroadcastTo(fill, shape);
    padded |= axis.padded();
    first += std::min(axis.low * axis.stride, (axis.high - 1) * axis.stride);
    last += std::max(axis.low * axis.stride, (axis.high - 1) * axis.stride);
  }
  Require(first >= 0 && last < x.size(), "a view of shape ", shape,
          " reaches outside a tensor of shape ", x.shape());

  const Node* source = x.node();
  if (IsBroadcastScalar(source) && !padded)
    return BroadcastTo(Value(source->operands[0], {}), shape);

  ViewNode view{Simplify(axes), offset};
  const bool in_order = view.axes.empty() || (view.axes.size() == 1 && view.axes[0].stride == 1);
  if (in_order && !padded && size == x.size()) return {source, shape};
  Nodes operands = {source};
  if (padded) operands.push_back(fill.node());
  return {AddNode(std::move(view), x.dtype(), size, std::move(operands)), shape};
}

Value Gather(const Value& x, const Value& rows, const Dims& row_shape) {
  const Dims shape = JoinDims({rows.shape(), row_shape});
  if (x.size() == 0) return Zeros(shape, x.dtype());
  const GatherNode gather{NumElements(row_shape)};
  return {AddNode(gather, x.dtype(), NumElements(shape), {x.node(), rows.node()}), shape};
}

// `index` as int32 or int64. A uint64 too large for that turns negative, and so stays out of range.
Value AsIndex(const Value& index) {
  Ensure(IsInteger(index.dtype()), "an index can't be ", index.dtype());
  const bool fits = SizeOf(index.dtype()) < 4 || index.dtype() == DType::kInt32;
  return Cast(index, fits ? DType::kInt32 : DType::kInt64);
}

}  // namespace

Value Reshape(const Value& x, Dims shape) {
  const auto unknown = std::find(shape.begin(), shape.end(), -1);
  if (unknown != shape.end()) {
    *unknown = 1;
    const int64_t rest = NumElements(shape);
    *unknown = rest ? x.size() / rest : 0;
  }
  Require(NumElements(shape) == x.size(), "can't reshape a tensor of shape ", x.shape(), " to ",
          shape);
  return {x.node(), std::move(shape)};
}

Value Flatten(const Value& x) { return Reshape(x, {x.size()}); }

Value ExpandDims(const Value& x, int axis) {
  Dims shape = x.shape();
  shape.insert(shape.begin() + NormalizeAxis(axis, x.rank() + 1), 1);
  return Reshape(x, shape);
}

Value Squeeze(const Value& x, int axis) {
  Require(x.dim(axis) == 1, "can't squeeze axis ", axis, " of the shape ", x.shape());
  Dims shape = x.shape();
  shape.erase(shape.begin() + NormalizeAxis(axis, x.rank()));
  return Reshape(x, shape);
}

Value BroadcastTo(const Value& x, const Dims& shape) {
  if (x.shape() == shape) return x;
  NumElements(shape);  // Rejects negative sizes.
  Require(BroadcastShapes(x.shape(), shape) == shape, "can't broadcast the shape ", x.shape(),
          " to ", shape);
  Dims strides = RowMajorStrides(x.shape());
  for (int i = 0; i < x.rank(); ++i) {
    if (x.dim(i) == 1) strides[i] = 0;
  }
  strides.insert(strides.begin(), shape.size() - x.rank(), 0);
  return Strided(x, shape, strides);
}

Value Transpose(const Value& x, const Dims& permutation) {
  const Dims source_strides = RowMajorStrides(x.shape());
  Dims axes, shape, strides;
  for (int64_t axis : permutation) {
    axes.push_back(NormalizeAxis(axis, x.rank()));
    shape.push_back(x.shape()[axes.back()]);
    strides.push_back(source_strides[axes.back()]);
  }
  std::sort(axes.begin(), axes.end());
  Require(axes == AxisRange(0, x.rank()), permutation, " is not a permutation of ", x.rank(),
          " axes");
  return Strided(x, shape, strides);
}

Value MoveAxis(const Value& x, int from, int to) {
  Dims order = AxisRange(0, x.rank());
  from = NormalizeAxis(from, x.rank());
  order.erase(order.begin() + from);
  order.insert(order.begin() + NormalizeAxis(to, x.rank()), from);
  return Transpose(x, order);
}

Value SwapAxes(const Value& x, int a, int b) {
  Dims order = AxisRange(0, x.rank());
  std::swap(order[NormalizeAxis(a, x.rank())], order[NormalizeAxis(b, x.rank())]);
  return Transpose(x, order);
}

Value Reverse(const Value& x, const Dims& axes) {
  Dims begin(x.rank(), 0), steps(x.rank(), 1);
  for (int64_t given : axes) {
    const int axis = NormalizeAxis(given, x.rank());
    begin[axis] = x.dim(axis) - 1;
    steps[axis] = -1;
  }
  return Slice(x, begin, x.shape(), steps);
}

Value Slice(const Value& x, const Dims& begin, const Dims& sizes, const Dims& steps) {
  const size_t rank = x.rank();
  Require(begin.size() == rank && sizes.size() == rank && (steps.empty() || steps.size() == rank),
          "a slice of the shape ", x.shape(), " needs ", rank, " starts and sizes");
  Dims strides = RowMajorStrides(x.shape());
  int64_t offset = 0;
  for (size_t i = 0; i < rank; ++i) {
    if (sizes[i] == 0) continue;
    const int64_t step = steps.empty() || sizes[i] == 1 ? 1 : steps[i];
    const __int128 last = begin[i] + __int128{step} * (sizes[i] - 1);
    Require(begin[i] >= 0 && begin[i] < x.shape()[i] && last >= 0 && last < x.shape()[i],
            "a slice of sizes ", sizes, " from ", begin, " reaches outside the shape ", x.shape());
    offset += begin[i] * strides[i];
    strides[i] *= step;
  }
  return Strided(x, sizes, strides, offset);
}

Value SliceAxis(const Value& x, int axis, int64_t begin, int64_t size, int64_t step) {
  return Slice(x, WithDim(Dims(x.rank(), 0), axis, begin), WithDim(x.shape(), axis, size),
               WithDim(Dims(x.rank(), 1), axis, step));
}

Value Pick(const Value& x, int axis, int64_t index) {
  return Squeeze(SliceAxis(x, axis, index, 1), axis);
}

Value Strided(const Value& x, const Dims& shape, const Dims& strides, int64_t offset) {
  Ensure(shape.size() == strides.size(), "the strides ", strides, " don't fit the shape ", shape);
  std::vector<Axis> axes;
  for (size_t i = 0; i < shape.size(); ++i) axes.push_back({shape[i], strides[i], 0, shape[i]});
  return View(x, axes, offset);
}

Value Pad(const Value& x, const Dims& before, const Dims& after, const Operand& fill) {
  const size_t rank = x.rank();
  Require(before.size() == rank && after.size() == rank, "padding the shape ", x.shape(), " needs ",
          rank, " pairs of amounts");
  const Value scalar = fill.As(x.dtype());
  Require(scalar.size() == 1, "the padding value must be a scalar, but has shape ", scalar.shape());
  const Dims strides = RowMajorStrides(x.shape());
  std::vector<Axis> axes;
  int64_t offset = 0;
  for (size_t i = 0; i < rank; ++i) {
    const __int128 total = __int128{before[i]} + x.shape()[i] + after[i];
    Require(total >= 0 && total <= INT64_MAX, "can't pad the shape ", x.shape(), " by ", before,
            " and ", after);
    const auto size = static_cast<int64_t>(total);
    axes.push_back(
        {size, strides[i], std::max<int64_t>(before[i], 0), size - std::max<int64_t>(after[i], 0)});
    offset -= before[i] * strides[i];
  }
  return View(x, axes, offset, Reshape(scalar, {}));
}

Value PadAxis(const Value& x, int axis, int64_t before, int64_t after, const Operand& fill) {
  const Dims none(x.rank(), 0);
  return Pad(x, WithDim(none, axis, before), WithDim(none, axis, after), fill);
}

Value Dilate(const Value& x, const Dims& steps) {
  Dims paired, gaps, spread, trimmed;
  for (int i = 0; i < x.rank(); ++i) {
    paired.insert(paired.end(), {x.dim(i), 1});
    gaps.insert(gaps.end(), {0, steps.at(i) - 1});
    spread.push_back(NumElements({x.dim(i), steps[i]}));
    trimmed.push_back(std::max<int64_t>(spread.back() - steps[i] + 1, 0));
  }
  const Value padded = Pad(Reshape(x, paired), Dims(paired.size(), 0), gaps);
  return Slice(Reshape(padded, spread), Dims(x.rank(), 0), trimmed);
}

Value Concat(const Values& pieces, int axis) {
  Require(!pieces.empty(), "there is nothing to concatenate");
  axis = NormalizeAxis(axis, pieces[0].rank());
  DType dtype = pieces[0].dtype();
  Dims shape = WithDim(pieces[0].shape(), axis, 0);
  for (const Value& piece : pieces) {
    Require(piece.rank() == pieces[0].rank() && WithDim(piece.shape(), axis, shape[axis]) == shape,
            "can't concatenate the shapes ", pieces[0].shape(), " and ", piece.shape(),
            " along axis ", axis);
    shape[axis] += piece.dim(axis);
    if (piece.dtype() != dtype) dtype = (Literal(0, dtype) + Literal(0, piece.dtype())).dtype();
  }
  if (NumElements(shape) == 0) return Zeros(shape, dtype);

  const ConcatNode concat{NumElements(SubDims(shape, 0, axis))};
  Nodes nodes;
  for (const Value& piece : pieces) {
    if (piece.size() > 0) nodes.push_back(Cast(piece, dtype).node());
  }
  // A piece that spoils the alignment takes scalar stores. That is worth it where the alternative
  // is a program for each number of an eager op's inputs.
  const auto suits = [](const Node* node) {
    return node->bytes() % kVectorAlignment == 0 || (node->As<InputNode>() && !node->on_host);
  };
  const auto is_alike = [&](const Node* node) { return node->size == nodes[0]->size; };
  const bool is_large_stack =
      NumElements(shape) >= kLargeStack && std::all_of(nodes.begin(), nodes.end(), is_alike);
  if ((concat.rows == 1 || is_large_stack) && nodes.size() > kMaxPieces &&
      std::all_of(nodes.begin(), nodes.end(), suits)) {
    const Node* whole = AddNode(ConcatNode{1, /*in_place=*/true}, dtype, NumElements(shape), nodes);
    if (concat.rows == 1) return {whole, shape};
    // Pieces of one size lie end to end, and a view interleaves their rows.
    const Dims stacked = {static_cast<int64_t>(nodes.size()), concat.rows,
                          nodes[0]->size / concat.rows};
    return Reshape(SwapAxes(Value(whole, stacked), 0, 1), shape);
  }
  while (nodes.size() > 1) {
    Nodes joined;
    for (size_t i = 0; i < nodes.size(); i += kMaxPieces) {
      const Nodes run(nodes.begin() + i, nodes.begin() + std::min(i + kMaxPieces, nodes.size()));
      int64_t size = 0;
      for (const Node* node : run) size += node->size;
      joined.push_back(run.size() == 1 ? run[0] : AddNode(concat, dtype, size, run));
    }
    nodes = std::move(joined);
  }
  return {nodes[0], shape};
}

Value Stack(const Values& pieces, int axis) {
  Values expanded;
  for (const Value& piece : pieces) {
    Require(piece.shape() == pieces[0].shape(), "can't stack the shapes ", pieces[0].shape(),
            " and ", piece.shape());
    expanded.push_back(ExpandDims(piece, axis));
  }
  return Concat(expanded, axis);
}

Value At(const Value& x, const Values& indices) {
  const int count = static_cast<int>(indices.size());
  Require(count <= x.rank(), "the shape ", x.shape(), " can't take ", count, " indices");
  if (count == 0) return x;
  if (count == 1) return Gather(x, AsIndex(indices[0]), SubDims(x.shape(), 1));

  const DType row_type = IndexType(NumElements(SubDims(x.shape(), 0, count)));
  Value row, inside;
  for (int i = 0; i < count; ++i) {
    Value index = AsIndex(indices[i]);
    if (row_type == DType::kInt64) index = Cast(index, row_type);
    const Value fits = (index >= 0) & (index < x.dim(i));
    row = i ? row * x.dim(i) + Cast(index, row_type) : Cast(index, row_type);
    inside = i ? inside & fits : fits;
  }
  return Gather(x, Select(inside, row, -1), SubDims(x.shape(), count));
}

Value Take(const Value& x, const Value& indices, int axis) {
  axis = NormalizeAxis(axis, x.rank());
  const Dims leading = SubDims(x.shape(), 0, axis), trailing = SubDims(x.shape(), axis + 1);
  const int64_t outer = NumElements(leading);
  const Value taken = outer == 1 ? At(Reshape(x, SubDims(x.shape(), axis)), {indices})
                                 : At(Reshape(x, JoinDims({{outer, x.dim(axis)}, trailing})),
                                      {Iota({outer, 1}, 0, IndexType(outer)), Flatten(indices)});
  return Reshape(taken, JoinDims({leading, indices.shape(), trailing}));
}

Value TakeAlong(const Value& x, const Value& indices, int axis) {
  axis = NormalizeAxis(axis, x.rank());
  Require(indices.rank() == x.rank(), "indices of shape ", indices.shape(), " don't fit the shape ",
          x.shape());
  Values coordinates;
  for (int i = 0; i < x.rank(); ++i) {
    const Dims line = WithDim(Dims(x.rank(), 1), i, x.dim(i));
    coordinates.push_back(i == axis ? indices : Iota(line, i, IndexType(x.dim(i))));
  }
  return At(x, coordinates);
}

Value Materialize(const Value& x) {
  const auto* input = x.node()->As<InputNode>();
  if (input && !input->in_host_memory) return x;
  return {AddNode(CopyNode{}, x.dtype(), x.size(), {x.node()}), x.shape()};
}

}  // namespace tf_opencl::ir
