// Writing tensors and variables at computed indices. An index out of range is ignored.

#include "cc/ir/scatter.h"

#include <string>

#include "cc/ops/array/indexing.h"
#include "cc/ops/registry.h"
#include "cc/ops/release.h"

namespace tf_opencl::ops {
namespace {

// The rows that coordinates address, if their target is seen as [rows, width].
struct Addressed {
  int64_t rows;
  int64_t width;
  Value indices;
  Value updates;
};

Addressed Address(OpCall& call, const Dims& shape, const Value& coordinates, const Value& updates) {
  const auto nothing = [&]() -> Addressed {
    return {NumElements(shape), 1, Flatten(coordinates), Reshape(updates, {0, 1})};
  };
  if (coordinates.shape() == Dims{0} && shape == Dims{0} && updates.shape() == shape)
    return nothing();
  RequireMinRank(coordinates, 2, "indices");
  const int64_t depth = coordinates.dim(-1);
  Require(depth >= 1 && depth <= static_cast<int64_t>(shape.size()), "indices of shape ",
          coordinates.shape(), " can't address a tensor of shape ", shape);
  const Dims indexed = SubDims(shape, 0, depth), slice = SubDims(shape, depth);
  RequireShape(updates, JoinDims({SubDims(coordinates.shape(), 0, -1), slice}), "updates");
  if (coordinates.size() == 0) return nothing();
  Require(NumElements(shape) > 0, "Indices and updates specified for empty output shape");
  Value indices = Flatten(FlatIndices(coordinates, indexed));
  CheckByPolicy(call, indices);
  // A single coordinate is its own flat index, which saves a launch.
  if (depth == 1) indices = Flatten(coordinates);
  const int64_t width = NumElements(slice);
  return {NumElements(indexed), width, indices, Reshape(updates, {-1, width})};
}

Value ScatterNdInto(OpCall& call, Combiner combiner, const Value& target, const Value& indices,
                    const Value& updates) {
  RequireMinRank(target, 1, "the target");
  const Addressed at = Address(call, target.shape(), indices, updates);
  Value matrix = Reshape(target, {at.rows, at.width});
  return Reshape(Scatter(combiner, matrix, at.indices, at.updates), target.shape());
}

// Some ops take a vector of indices for a list of single coordinates.
Value AsCoordinates(const Value& indices) {
  return indices.rank() == 1 ? ExpandDims(indices, 1) : indices;
}

Value ScatterNd(OpCall& call) {
  const Dims shape = ReadShape(call, 2, "shape");
  const Addressed at = Address(call, shape, call.Input(0), call.Input(1));
  return Reshape(SegmentSum(at.updates, at.indices, at.rows), shape);
}

Value ScatterNdNonAliasingAdd(OpCall& call) {
  return ScatterNdInto(call, Combiner::kAdd, call.Input(0), AsCoordinates(call.Input(1)),
                       call.Input(2));
}

OpFunction TensorScatter(Combiner combiner) {
  return [combiner](OpCall& call) {
    Value target = call.Input(0), indices = call.Input(1), updates = call.Input(2);
    if (ReleaseHas(Change::kScalarsInTensorScatter)) {
      const bool is_shared = updates.rank() == 0;
      if (indices.rank() == 1 && (is_shared || indices.size() <= 1))
        indices = ExpandDims(indices, is_shared ? 0 : 1);
      if (is_shared && indices.rank() > 1 && indices.dim(-1) <= target.rank()) {
        const Dims slice = SubDims(target.shape(), indices.dim(-1));
        updates = BroadcastTo(updates, JoinDims({SubDims(indices.shape(), 0, -1), slice}));
      }
    }
    return ScatterNdInto(call, combiner, target, indices, updates);
  };
}

OpFunction ResourceScatterNd(Combiner combiner) {
  return [combiner](OpCall& call) {
    call.Assign(0, ScatterNdInto(call, combiner, call.Variable(0), AsCoordinates(call.Input(1)),
                                 call.Input(2)));
    return Results();
  };
}

OpFunction ResourceScatter(Combiner combiner) {
  return [combiner](OpCall& call) {
    Value target = call.Variable(0), indices = call.Input(1), updates = call.Input(2);
    RequireMinRank(target, 1, "the variable");
    if (updates.rank() > 0 &&
        (indices.size() > 0 || ReleaseHas(Change::kEmptyScatterChecksUpdates)))
      RequireShape(updates, JoinDims({indices.shape(), SubDims(target.shape(), 1)}), "updates");
    if (indices.size() == 0) return Results();
    CheckInRange(call, indices, target.dim(0), "indices");
    if (combiner == Combiner::kDiv && IsInteger(updates.dtype())) {
      call.Check(updates != 0, "updates must not contain 0");
    }
    call.Assign(0, Scatter(combiner, target, indices, updates));
    return Results();
  };
}

OpFunction Inplace(Combiner combiner) {
  return [combiner](OpCall& call) {
    Value x = call.Variable(0), indices = call.Input(1), rows = call.Input(2);
    RequireMinRank(x, 1, "x");
    RequireRank(indices, 1, "i");
    RequireShape(rows, WithDim(x.shape(), 0, indices.size()), "v");
    if (x.size() > 0) call.Assign(0, Scatter(combiner, x, FloorMod(indices, x.dim(0)), rows));
    return Results();
  };
}

void RegisterCombiner(const std::string& name, Combiner combiner, TypeSet types) {
  const TypeSet variables = types - DType::kInt32;
  Register("ResourceScatter" + name, ResourceScatter(combiner)).Types("dtype", variables);
  Register("Scatter" + name, ResourceScatter(combiner)).T(variables).InPlace();
  if (combiner == Combiner::kMul || combiner == Combiner::kDiv) return;
  Register("ResourceScatterNd" + name, ResourceScatterNd(combiner)).T(variables);
  Register("ScatterNd" + name, ResourceScatterNd(combiner)).T(variables).InPlace();
  Register("TensorScatter" + name, TensorScatter(combiner)).T(types).Types("Tindices", kIndices);
  if (combiner == Combiner::kMin || combiner == Combiner::kMax) return;
  Register("Inplace" + name, Inplace(combiner)).T(variables).InPlace();
}

TF_OPENCL_REGISTER_OPS {
  RegisterCombiner("Update", Combiner::kUpdate, kAllTypes);
  RegisterCombiner("Add", Combiner::kAdd, kNumbers);
  RegisterCombiner("Sub", Combiner::kSub, kNumbers);
  RegisterCombiner("Mul", Combiner::kMul, kNumbers);
  RegisterCombiner("Div", Combiner::kDiv, kNumbers);
  RegisterCombiner("Min", Combiner::kMin, kReals);
  RegisterCombiner("Max", Combiner::kMax, kReals);
  Register("ScatterNd", ScatterNd).Types("Tindices", kIndices).Host({"shape"});
  Register("ScatterNdNonAliasingAdd", ScatterNdNonAliasingAdd).T(kNumbers);
}

}  // namespace
}  // namespace tf_opencl::ops
