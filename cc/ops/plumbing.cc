// Ops that relabel tensors or work on shapes. TensorFlow's own kernels serve them on any device;
// they are defined here so that clusters can take them in.

#include <algorithm>

#include "cc/ops/array/indexing.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

Results PassOn(OpCall& call) { return call.Inputs(0, call.num_outputs()); }

Results ReshapeOp(OpCall& call) {
  Require(call.Input(1).rank() <= 1, "sizes input must be 1-D, not ", call.Input(1).shape());
  const Value x = call.Input(0);
  Dims shape = call.Ints(1);
  const auto unknown = std::find(shape.begin(), shape.end(), -1);
  if (unknown != shape.end() && std::count(shape.begin(), shape.end(), 0)) {
    // With a zero on both sides, the unknown size is what the other sizes leave over.
    const auto without_zeros = [](const Dims& dims) {
      Dims rest;
      for (int64_t size : dims) rest.push_back(size > 0 ? size : 1);
      return NumElements(rest);
    };
    *unknown = without_zeros(x.shape()) / without_zeros(shape);
  }
  return Reshape(x, shape);
}

Results ExpandDimsOp(OpCall& call) {
  return ExpandDims(call.Input(0), NormalizeAxis(call.Int(1), call.Input(0).rank() + 1));
}

Results SqueezeOp(OpCall& call) {
  const Value x = call.Input(0);
  const Dims axes = call.IntsAttr("squeeze_dims");
  std::vector<bool> dropped(x.rank(), axes.empty());
  for (int64_t axis : axes) {
    const int place = NormalizeAxis(axis, x.rank());
    Require(x.dim(place) == 1, "Can not squeeze dim[", axis, "], expected a dimension of 1, got ",
            x.dim(place));
    dropped[place] = true;
  }
  Dims shape;
  for (int i = 0; i < x.rank(); ++i) {
    if (!dropped[i] || x.dim(i) != 1) shape.push_back(x.dim(i));
  }
  return Reshape(x, shape);
}

Results EnsureShape(OpCall& call) {
  const Value x = call.Input(0);
  const Dims expected = call.ShapeAttr("shape");
  const auto fits = [](int64_t wanted, int64_t size) { return wanted == -1 || wanted == size; };
  Require(
      expected == Dims{OpCall::kUnknownRank} ||
          std::equal(expected.begin(), expected.end(), x.shape().begin(), x.shape().end(), fits),
      "Shape of tensor ", x.shape(), " is not compatible with expected shape ", expected);
  return x;
}

Value Sizes(const OpCall& call, const Dims& sizes) {
  for (int64_t size : sizes) {
    Require(IndexType(size) == DType::kInt32 || call.OutputType(0) == DType::kInt64, "the size ",
            size, " doesn't fit into int32");
  }
  return IntConstant(sizes, call.OutputType(0));
}

Results Shapes(OpCall& call) {
  Values shapes;
  for (int i = 0; i < call.num_inputs(); ++i) shapes.push_back(Sizes(call, call.Input(i).shape()));
  return shapes;
}

Results Size(OpCall& call) { return Reshape(Sizes(call, {call.Input(0).size()}), {}); }

Results Rank(OpCall& call) { return IntScalar(call.Input(0).rank(), DType::kInt32); }

Results BroadcastArgs(OpCall& call) {
  return Sizes(call, BroadcastShapes(ReadVector(call, 0, "s0"), ReadVector(call, 1, "s1")));
}

// For each shape, the axes that its gradient is summed over.
Results BroadcastGradientArgs(OpCall& call) {
  const Dims shapes[] = {ReadVector(call, 0, "s0"), ReadVector(call, 1, "s1")};
  const size_t rank = BroadcastShapes(shapes[0], shapes[1]).size();
  Values results;
  for (const Dims& shape : shapes) {
    const Dims padded = JoinDims({Dims(rank - shape.size(), 1), shape});
    Dims axes;
    for (size_t i = 0; i < rank && shapes[0] != shapes[1]; ++i) {
      if (padded[i] == 1) axes.push_back(i);
    }
    results.push_back(Sizes(call, axes));
  }
  return results;
}

Results ConcatOffset(OpCall& call) {
  const Dims first = ReadVector(call, 1, "shape");
  const int axis = NormalizeAxis(call.Int(0), first.size());
  Values offsets;
  Dims offset(first.size(), 0);
  for (int i = 1; i < call.num_inputs(); ++i) {
    const Dims shape = ReadVector(call, i, "shape");
    Require(shape.size() == first.size() && WithDim(shape, axis, first[axis]) == first,
            "can't concatenate the shapes ", first, " and ", shape, " along axis ", axis);
    offsets.push_back(Sizes(call, offset));
    offset[axis] += shape[axis];
  }
  return offsets;
}

Results InvertPermutation(OpCall& call) {
  const Dims order = ReadVector(call, 0, "x");
  Dims inverse(order.size(), -1);
  for (size_t i = 0; i < order.size(); ++i) {
    Require(static_cast<size_t>(order[i]) < order.size() && inverse[order[i]] < 0, order,
            " is not a permutation");
    inverse[order[i]] = i;
  }
  return Sizes(call, inverse);
}

TF_OPENCL_REGISTER_OPS {
  // The executor reads a constant from its node.
  Register("Const", nullptr).InClustersOnly();
  for (const char* name : {"NoOp", "IdentityN", "StopGradient", "PreventGradient", "LoopCond"}) {
    Register(name, PassOn).InClustersOnly();
  }
  // The executor follows loops and conditions, and decides which input a Merge takes and which side
  // of a Switch runs.
  constexpr TypeSet kWithHandles = kAllTypes | DType::kResource | DType::kVariant;
  for (const char* name : {"Identity", "Enter", "Merge", "Switch", "NextIteration", "Exit"}) {
    Register(name, [](OpCall& call) { return Values(call.num_outputs(), call.Input(0)); })
        .T(kWithHandles)
        .InClustersOnly();
  }
  Register("Reshape", ReshapeOp).Host({"shape"}).InClustersOnly();
  Register("ExpandDims", ExpandDimsOp).Host({"dim"}).InClustersOnly();
  Register("Squeeze", SqueezeOp).InClustersOnly();
  Register("EnsureShape", EnsureShape).InClustersOnly();
  Register("Shape", Shapes).Host({"output"}).ShapeOnly().InClustersOnly();
  Register("ShapeN", Shapes).Host({"output"}).ShapeOnly().InClustersOnly();
  Register("Size", Size).Host({"output"}).ShapeOnly().InClustersOnly();
  Register("Rank", Rank).ShapeOnly().InClustersOnly();
  Register("BroadcastArgs", BroadcastArgs).Host({"s0", "s1", "r0"}).InClustersOnly();
  Register("BroadcastGradientArgs", BroadcastGradientArgs)
      .Host({"s0", "s1", "r0", "r1"})
      .InClustersOnly();
  Register("ConcatOffset", ConcatOffset).Host({"concat_dim", "shape", "offset"}).InClustersOnly();
  Register("InvertPermutation", InvertPermutation).Host({"x", "y"}).InClustersOnly();
}

}  // namespace
}  // namespace tf_opencl::ops
