// Joining tensors along an axis, and cutting them apart.

#include <algorithm>

#include "cc/ops/array/indexing.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

Value Pack(OpCall& call) {
  const Values pieces = call.Inputs(0, call.num_inputs());
  for (const Value& piece : pieces) RequireShape(piece, pieces[0].shape(), "each input");
  return Stack(pieces, NormalizeAxis(call.IntAttr("axis"), pieces[0].rank() + 1));
}

Values Unpack(OpCall& call) {
  Value x = call.Input(0);
  const int axis = NormalizeAxis(call.IntAttr("axis"), x.rank());
  Require(x.dim(axis) == call.num_outputs(), "Input shape axis ", axis, " must equal ",
          call.num_outputs(), ", got shape ", x.shape());
  Values pieces;
  for (int64_t i = 0; i < x.dim(axis); ++i) pieces.push_back(Pick(x, axis, i));
  return pieces;
}

Value Concatenate(OpCall& call, int first_piece, int axis_input) {
  Require(call.Input(axis_input).rank() <= 1, "the axis must be a scalar");
  const Values pieces = call.Inputs(first_piece, call.num_inputs() - 1);
  return Concat(pieces, NormalizeAxis(call.Int(axis_input), pieces[0].rank()));
}

Values Cut(const Value& x, int axis, const Dims& sizes) {
  Values pieces;
  int64_t begin = 0;
  for (int64_t size : sizes) {
    pieces.push_back(SliceAxis(x, axis, begin, size));
    begin += size;
  }
  return pieces;
}

Values Split(OpCall& call) {
  Value x = call.Input(1);
  const int axis = NormalizeAxis(ReadScalar(call, 0, "split_dim"), x.rank());
  const int ways = call.num_outputs();
  Require(x.dim(axis) % ways == 0, "can't split axis ", axis, " of ", x.shape(), " evenly in ",
          ways, " ways");
  return Cut(x, axis, Dims(ways, x.dim(axis) / ways));
}

Values SplitV(OpCall& call) {
  Value x = call.Input(0);
  const int axis = NormalizeAxis(call.Int(2), x.rank());
  RequireShape(call.Input(1), {call.num_outputs()}, "size_splits");
  Dims sizes = call.Ints(1);
  const auto inferred = std::find(sizes.begin(), sizes.end(), -1);
  const std::string misfit = StrCat("size_splits ", sizes, " don't add up to ", x.dim(axis));
  int64_t rest = x.dim(axis);
  for (auto size = sizes.begin(); size != sizes.end(); ++size) {
    if (size == inferred) continue;
    Require(*size >= 0 && *size <= rest, misfit);
    rest -= *size;
  }
  Require(inferred != sizes.end() || rest == 0, misfit);
  if (inferred != sizes.end()) *inferred = rest;
  return Cut(x, axis, sizes);
}

TF_OPENCL_REGISTER_OPS {
  Register("Pack", Pack);
  Register("Unpack", Unpack);
  Register("Concat", [](OpCall& call) { return Concatenate(call, 1, 0); }).Host({"concat_dim"});
  Register("ConcatV2", [](OpCall& call) {
    return Concatenate(call, 0, call.num_inputs() - 1);
  }).Host({"axis"});
  Register("Split", Split).Host({"split_dim"});
  Register("SplitV", SplitV).Host({"size_splits", "split_dim"});
}

}  // namespace
}  // namespace tf_opencl::ops
