// Reading tensors and variables at computed indices. An index out of range gives zeros.

#include "cc/ops/array/indexing.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

Value Gather(OpCall& call, const Value& params, int64_t axis, int64_t batch_dims) {
  Value indices = call.Input(1);
  RequireMinRank(params, 1, "params");
  axis = NormalizeAxis(axis, params.rank());
  CheckInRange(call, indices, params.dim(axis), "indices");
  if (batch_dims == 0) return Take(params, indices, axis);

  const Dims batch = SubDims(params.shape(), 0, batch_dims);
  Require(batch_dims > 0 && batch_dims <= axis && SubDims(indices.shape(), 0, batch_dims) == batch,
          "params ", params.shape(), " and indices ", indices.shape(), " don't share ", batch_dims,
          " batch axes before axis ", axis);
  const Dims outer = SubDims(params.shape(), batch_dims, axis);
  const Dims picks = SubDims(indices.shape(), batch_dims);
  const Dims inner = SubDims(params.shape(), axis + 1);
  const Dims grid = {NumElements(batch), NumElements(outer), NumElements(picks)};
  Value picked = At(Reshape(params, JoinDims({{grid[0], grid[1], params.dim(axis)}, inner})),
                    {Iota(grid, 0, IndexType(grid[0])), Iota(grid, 1, IndexType(grid[1])),
                     Reshape(indices, {grid[0], 1, grid[2]})});
  return Reshape(picked, JoinDims({batch, outer, picks, inner}));
}

int64_t BatchDims(const OpCall& call) {
  const int64_t batch_dims = call.IntAttr("batch_dims");
  return batch_dims < 0 ? batch_dims + call.Input(1).rank() : batch_dims;
}

Value GatherV2(OpCall& call) {
  return Gather(call, call.Input(0), ReadScalar(call, 2, "axis"), BatchDims(call));
}

Value ResourceGather(OpCall& call) {
  const int64_t batch_dims = call.IntAttr("batch_dims");
  Require(batch_dims >= 0, "batch_dims is negative (", batch_dims, ")");
  return Gather(call, call.Variable(0), batch_dims, batch_dims);
}

Value GatherNd(OpCall& call, const Value& params) {
  Value indices = call.Input(1);
  RequireMinRank(params, 1, "params");
  RequireMinRank(indices, 1, "indices");
  const int64_t depth = indices.dim(-1);
  Require(depth <= params.rank(), "indices of shape ", indices.shape(),
          " have more coordinates than params of shape ", params.shape());
  Require(params.size() > 0 || NumElements(SubDims(indices.shape(), 0, -1)) == 0,
          "Requested more than 0 entries, but params is empty. Params shape: ", params.shape());
  const Dims indexed = SubDims(params.shape(), 0, depth);
  Value rows = FlatIndices(indices, indexed);
  CheckByPolicy(call, rows);
  return Take(Reshape(params, JoinDims({{NumElements(indexed)}, SubDims(params.shape(), depth)})),
              rows, 0);
}

TF_OPENCL_REGISTER_OPS {
  const TypeSet variables = kAllTypes - DType::kInt32;
  Register("Gather", [](OpCall& call) { return Gather(call, call.Input(0), 0, 0); });
  Register("GatherV2", GatherV2).Host({"axis"});
  Register("GatherNd", [](OpCall& call) { return GatherNd(call, call.Input(0)); });
  Register("ResourceGather", ResourceGather).Types("dtype", variables);
  Register("ResourceGatherNd", [](OpCall& call) {
    return GatherNd(call, call.Variable(0));
  }).Types("dtype", variables);
}

}  // namespace
}  // namespace tf_opencl::ops
