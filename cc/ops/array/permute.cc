// Ops that reorder axes, or the elements along them.

#include <algorithm>
#include <string>

#include "cc/ops/array/indexing.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

Dims DistinctAxes(const Dims& axes, int rank) {
  Dims distinct;
  for (int64_t axis : axes) {
    axis = NormalizeAxis(axis, rank);
    Require(std::count(distinct.begin(), distinct.end(), axis) == 0, "axis ", axis,
            " is given more than once in ", axes);
    distinct.push_back(axis);
  }
  return distinct;
}

Value TransposeOp(OpCall& call) {
  Value x = call.Input(0);
  RequireShape(call.Input(1), {x.rank()}, "perm");
  return Transpose(x, DistinctAxes(call.Ints(1), x.rank()));
}

Value ConjugateTranspose(OpCall& call) {
  Value y = TransposeOp(call);
  return IsComplex(y.dtype()) ? Conj(y) : y;
}

Value ReverseByFlags(OpCall& call) {
  Value x = call.Input(0);
  if (x.rank() == 0) return x;
  RequireShape(call.Input(1), {x.rank()}, "dims");
  const Dims flags = call.Ints(1);
  Dims axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (flags[axis]) axes.push_back(axis);
  }
  return Reverse(x, axes);
}

Value ReverseV2(OpCall& call) {
  Value x = call.Input(0);
  if (x.rank() == 0 || x.size() == 0) return x;
  return Reverse(x, DistinctAxes(ReadVector(call, 1, "axis"), x.rank()));
}

Value ReverseSequence(OpCall& call) {
  Value x = call.Input(0), lengths = call.Input(1);
  const Dims axes = {call.IntAttr("batch_dim"), call.IntAttr("seq_dim")};
  Require(axes[0] >= 0 && axes[1] >= 0, "batch_dim and seq_dim must not be negative");
  const int batch = DistinctAxes(axes, x.rank())[0], sequence = axes[1];
  RequireShape(lengths, {x.dim(batch)}, "seq_lengths");
  CheckInRange(call, lengths, x.dim(sequence) + 1, "seq_lengths");
  Value length = Reshape(lengths, WithDim(Dims(x.rank(), 1), batch, x.dim(batch)));
  Value i = Iota(x.shape(), sequence, IndexType(x.dim(sequence)));
  return TakeAlong(x, Select(i < length, length - 1 - i, i), sequence);
}

// The shifts stay data, so that random ones need no plan each.
Value Roll(OpCall& call) {
  Value x = call.Input(0), shifts = call.Input(1);
  RequireMinRank(x, 1, "input");
  Require(shifts.rank() <= 1, "shift must be a scalar or a vector, but has shape ", shifts.shape());
  RequireShape(call.Input(2), shifts.shape(), "axis");
  const Dims axes = call.Ints(2);
  for (size_t i = 0; i < axes.size(); ++i) {
    const int axis = NormalizeAxis(axes[i], x.rank());
    const int64_t size = x.dim(axis);
    if (size == 0) continue;
    Value shift = FloorMod(Cast(Pick(Flatten(shifts), 0, i), DType::kInt64), size);
    Value source = Positions(size) - Cast(shift, IndexType(size));
    x = Take(x, Select(source < 0, source + size, source), axis);
  }
  return x;
}

struct Formats {
  std::string source;
  std::string target;
};

Formats ReadFormats(const OpCall& call) {
  const std::string source = call.StringAttr("src_format"), target = call.StringAttr("dst_format");
  auto is_unique = [&](char axis) { return source.find(axis) == source.rfind(axis); };
  Require((source.size() == 4 || source.size() == 5) &&
              std::all_of(source.begin(), source.end(), is_unique) &&
              std::is_permutation(source.begin(), source.end(), target.begin(), target.end()),
          "the formats must be permutations of 4 or 5 letters, but are ", source, " and ", target);
  return {source, target};
}

// Where each of `letters` stands in `format`.
Value PlacesIn(const std::string& format, const std::string& letters) {
  Dims places;
  for (char letter : letters) places.push_back(format.find(letter));
  return IntConstant(places, DType::kInt32);
}

Value DataFormatDimMap(OpCall& call) {
  const Formats formats = ReadFormats(call);
  Value places = PlacesIn(formats.target, formats.source);
  return Take(places, FloorMod(call.Input(0), places.size()), 0);
}

Value DataFormatVecPermute(OpCall& call) {
  Value x = call.Input(0);
  Formats formats = ReadFormats(call);
  Require(x.rank() == 1 || (x.rank() == 2 && x.dim(1) == 2),
          "x must be a vector or a list of pairs, but has shape ", x.shape());
  // Two entries fewer than the format has letters describe the spatial axes alone.
  if (x.dim(0) + 2 == static_cast<int64_t>(formats.source.size())) {
    const std::string spatial = x.dim(0) == 2 ? "HW" : "DHW";
    auto is_other = [&](char letter) { return spatial.find(letter) == std::string::npos; };
    for (std::string* format : {&formats.source, &formats.target}) {
      format->erase(std::remove_if(format->begin(), format->end(), is_other), format->end());
    }
  }
  Value places = PlacesIn(formats.source, formats.target);
  Require(x.dim(0) == places.size(), "x of shape ", x.shape(), " doesn't fit the format ",
          formats.source);
  return Take(x, places, 0);
}

TF_OPENCL_REGISTER_OPS {
  Register("Transpose", TransposeOp).Host({"perm"});
  Register("ConjugateTranspose", ConjugateTranspose).Host({"perm"});
  Register("Reverse", ReverseByFlags).Host({"dims"});
  Register("ReverseV2", ReverseV2).Host({"axis"});
  Register("ReverseSequence", ReverseSequence);
  Register("Roll", Roll).Host({"axis"});
  Register("DataFormatDimMap", DataFormatDimMap);
  Register("DataFormatVecPermute", DataFormatVecPermute);
}

}  // namespace
}  // namespace tf_opencl::ops
