// QuantizeAndDequantize*, which round to a grid that is symmetric about zero, and Bucketize.

#include <algorithm>
#include <cmath>

#include "cc/ir/sort.h"
#include "cc/ops/array/indexing.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

constexpr int kWholeTensor = -1;

int ChannelAxis(OpCall& call, const Value& x) {
  const int64_t axis = call.IntAttr("axis");
  Require(axis >= kWholeTensor && axis < x.rank(), "axis ", axis, " doesn't fit shape ", x.shape());
  return axis;
}

// A scalar, or a vector along `axis`, shaped to broadcast against x.
Value Limit(const Value& limit, const Value& x, int axis) {
  RequireShape(limit, axis == kWholeTensor ? Dims{} : Dims{x.dim(axis)}, "each limit");
  return axis == kWholeTensor ? limit
                              : Reshape(limit, WithDim(Dims(x.rank(), 1), axis, x.dim(axis)));
}

struct Range {
  Value min, max;
};

Range FindRange(OpCall& call, const Value& x) {
  const int axis = ChannelAxis(call, x);
  if (!call.BoolAttr("range_given")) {
    const Dims others = JoinDims({AxisRange(0, std::max(axis, 0)), AxisRange(axis + 1, x.rank())});
    return {Min(x, others, kKeepDims), Max(x, others, kKeepDims)};
  }
  const Range range = {Limit(call.Input(1), x, axis), Limit(call.Input(2), x, axis)};
  call.Check(range.min <= range.max, "Invalid range: input_min > input_max");
  return range;
}

Value QuantizeAndDequantize(OpCall& call, int64_t bits) {
  const Value x = call.Input(0);
  const bool is_signed = call.BoolAttr("signed_input");
  Require(bits > 0 && bits < (is_signed ? 62 : 63), "num_bits is out of range: ", bits);
  const bool is_narrow = call.BoolAttr("narrow_range");
  const double count = std::ldexp(1, bits - is_signed);
  const Value first = Scalar(is_signed ? is_narrow - count : 0, x.dtype());
  const Value last = Scalar(count - 1, x.dtype());

  // One limit falls on the end of the grid, and the other is moved out to the other end.
  const auto [min, max] = FindRange(call, x);
  const Value unlimited = Builtin("nextafter", {Highest(x.dtype()), 0});
  const Value scale_for_min = Select(first * min > 0, first / min, unlimited);
  const Value scale_for_max = Select(last * max > 0, last / max, unlimited);
  const Value min_decides = scale_for_min < scale_for_max;
  const Value scale = Select(min_decides, scale_for_min, scale_for_max);
  const Value step = Select(min_decides, min / first, max / last);

  const Value clipped =
      Clamp(x, Select(min_decides, min, first * step), Select(min_decides, last * step, max));
  const Value steps = (call.BoolAttr("range_given") ? clipped : x) * scale;
  const bool half_up = call.HasAttr("round_mode") && call.StringAttr("round_mode") == "HALF_UP";
  return (half_up ? Floor(steps + 0.5) : Builtin("rint", {steps})) * step;
}

Value WithBitsAttribute(OpCall& call) {
  return QuantizeAndDequantize(call, call.IntAttr("num_bits"));
}

Value WithBitsInput(OpCall& call) {
  RequireMinRank(call.Input(0), 1, "input");
  return QuantizeAndDequantize(call, ReadScalar(call, 3, "num_bits"));
}

Results Gradient(OpCall& call) {
  const Value dy = call.Input(0), x = call.Input(1), min = call.Input(2), max = call.Input(3);
  RequireShape(dy, x.shape(), "gradients");
  const int axis = ChannelAxis(call, x);
  const Value is_inside = (x >= Limit(min, x, axis)) & (x <= Limit(max, x, axis));
  const Value zeros = Zeros(min.shape(), x.dtype());
  return {dy * Cast(is_inside, x.dtype()), zeros, zeros};
}

Value Bucketize(OpCall& call) {
  const std::vector<double> given = call.FloatsAttr("boundaries");
  const std::vector<float> boundaries(given.begin(), given.end());
  Require(std::is_sorted(boundaries.begin(), boundaries.end()), "Expected sorted boundaries");
  const Value sorted = Constant(std::string(reinterpret_cast<const char*>(boundaries.data()),
                                            boundaries.size() * sizeof(float)),
                                DType::kFloat32, {static_cast<int64_t>(boundaries.size())});
  // The boundaries are float32, and the CPU compares integers with them in that type.
  const Value x = call.Input(0);
  const DType common = IsFloat(x.dtype()) ? x.dtype() : DType::kFloat32;
  return Reshape(SearchSorted(Cast(sorted, common), Cast(Flatten(x), common), Side::kRight),
                 x.shape());
}

}  // namespace

TF_OPENCL_REGISTER_OPS {
  Register("QuantizeAndDequantizeV2", WithBitsAttribute).T(kFullFloats);
  Register("QuantizeAndDequantizeV4", WithBitsAttribute).T(kFullFloats);
  Register("QuantizeAndDequantizeV3", WithBitsInput).T(kFullFloats).Host({"num_bits"});
  Register("QuantizeAndDequantizeV4Grad", Gradient).T(kFullFloats);
  Register("Bucketize", Bucketize).T(kFullFloats | kIndices).KeepsResults();
}

}  // namespace tf_opencl::ops
