// Ops that move blocks of the spatial axes into the batch or the channels, and back.

#include "cc/ops/array/indexing.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

// The ND ops take the block's shape as input 1; the others have square blocks and images.
Dims ReadBlock(OpCall& call) {
  Value x = call.Input(0);
  if (call.HasAttr("block_size")) {
    RequireRank(x, 4, "input");
    return Dims(2, call.IntAttr("block_size"));
  }
  const Dims block = ReadShape(call, 1, "block_shape");
  Require(NumElements(block) > 0, "block_shape must be positive, but is ", block);
  RequireMinRank(x, 1 + block.size(), "input");
  return block;
}

// The margins of the spatial axes, which are the last input, as margins of all axes.
Margins ReadSpatialMargins(OpCall& call, int spatial, const char* name) {
  const Margins margins = ReadMargins(call, call.num_inputs() - 1, spatial, name);
  const Dims rest(call.Input(0).rank() - 1 - spatial, 0);
  return {JoinDims({{0}, margins.before, rest}), JoinDims({{0}, margins.after, rest})};
}

Value SpaceToBatch(OpCall& call) {
  const Dims block = ReadBlock(call);
  const int spatial = block.size();
  const Margins margins = ReadSpatialMargins(call, spatial, "paddings");
  Value x = Pad(call.Input(0), margins.before, margins.after);

  Dims split = {x.dim(0)}, within_block, of_block;
  Dims shape = WithDim(x.shape(), 0, NumElements({x.dim(0), NumElements(block)}));
  for (int i = 0; i < spatial; ++i) {
    Require(x.dim(1 + i) % block[i] == 0, "the padded shape ", x.shape(),
            " is not divisible by the block ", block);
    shape[1 + i] /= block[i];
    split.insert(split.end(), {shape[1 + i], block[i]});
    of_block.push_back(1 + 2 * i);
    within_block.push_back(2 + 2 * i);
  }
  split.push_back(NumElements(SubDims(shape, 1 + spatial)));
  const Dims order = JoinDims({within_block, {0}, of_block, {1 + 2 * spatial}});
  return Reshape(Transpose(Reshape(x, split), order), shape);
}

Value BatchToSpace(OpCall& call) {
  Value x = call.Input(0);
  const Dims block = ReadBlock(call);
  const int spatial = block.size();
  const Margins crops = ReadSpatialMargins(call, spatial, "crops");
  Require(x.dim(0) % NumElements(block) == 0, "the batch of ", x.dim(0),
          " is not divisible by the size of the block ", block);

  Dims shape = WithDim(x.shape(), 0, x.dim(0) / NumElements(block));
  const Dims split =
      JoinDims({block, SubDims(shape, 0, 1 + spatial), {NumElements(SubDims(shape, 1 + spatial))}});
  Dims order = {spatial}, cropped = shape;
  for (int i = 0; i < spatial; ++i) {
    order.insert(order.end(), {spatial + 1 + i, i});
    shape[1 + i] = NumElements({shape[1 + i], block[i]});
    cropped[1 + i] = shape[1 + i] - crops.before[1 + i] - crops.after[1 + i];
    Require(cropped[1 + i] >= 0, "crops are larger than axis ", 1 + i, " of size ", shape[1 + i]);
  }
  order.push_back(1 + 2 * spatial);
  return Slice(Reshape(Transpose(Reshape(x, split), order), shape), crops.before, cropped);
}

Value SpaceToDepth(const Value& x, int64_t block) {
  Require(x.dim(1) % block == 0 && x.dim(2) % block == 0, "the image's height ", x.dim(1),
          " and width ", x.dim(2), " must be divisible by block_size ", block);
  const int64_t height = x.dim(1) / block, width = x.dim(2) / block;
  Value blocks = Reshape(x, {x.dim(0), height, block, width, block, x.dim(3)});
  return Reshape(SwapAxes(blocks, 2, 3),
                 {x.dim(0), height, width, NumElements({block, block, x.dim(3)})});
}

Value DepthToSpace(const Value& x, int64_t block) {
  const int64_t area = NumElements({block, block});
  Require(x.dim(3) % area == 0, "the depth ", x.dim(3), " must be divisible by ", area);
  const int64_t depth = x.dim(3) / area;
  Value blocks = Reshape(x, {x.dim(0), x.dim(1), x.dim(2), block, block, depth});
  return Reshape(SwapAxes(blocks, 2, 3), {x.dim(0), x.dim(1) * block, x.dim(2) * block, depth});
}

// Makes an op for either data format from a function of channels-last images.
OpFunction InDataFormat(Value (*rearrange)(const Value&, int64_t)) {
  return [rearrange](OpCall& call) {
    const std::string format = call.StringAttr("data_format");
    Require(format != "NCHW_VECT_C", "NCHW_VECT_C is a format for qint8 only");
    RequireRank(call.Input(0), 4, "input");
    const int channels = format == "NCHW" ? 1 : 3;
    Value y = rearrange(MoveAxis(call.Input(0), channels, 3), call.IntAttr("block_size"));
    return MoveAxis(y, 3, channels);
  };
}

TF_OPENCL_REGISTER_OPS {
  Register("SpaceToBatch", SpaceToBatch).T(kReals).Host({"paddings"});
  Register("SpaceToBatchND", SpaceToBatch).T(kReals).Host({"block_shape", "paddings"});
  Register("BatchToSpace", BatchToSpace).T(kReals).Host({"crops"});
  Register("BatchToSpaceND", BatchToSpace).T(kReals).Host({"block_shape", "crops"});
  Register("SpaceToDepth", InDataFormat(SpaceToDepth));
  Register("DepthToSpace", InDataFormat(DepthToSpace));
}

}  // namespace
}  // namespace tf_opencl::ops
