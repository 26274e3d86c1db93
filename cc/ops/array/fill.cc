// Ops that make a tensor from a pattern, and plain copies.

#include <cmath>

#include "cc/ir/graph.h"
#include "cc/ops/array/indexing.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

// Old graphs pass a vector of one element where a scalar is meant.
Value LenientScalar(const Value& x, const char* name) {
  Require(x.rank() <= 1 && x.size() == 1, name, " must be a scalar, but has shape ", x.shape());
  return Reshape(x, {});
}

Value Fill(OpCall& call) {
  const Dims shape = call.Input(0).rank() == 0 ? call.Ints(0) : ReadShape(call, 0, "dims");
  return BroadcastTo(LenientScalar(call.Input(1), "value"), shape);
}

Value Empty(OpCall& call) { return Zeros(ReadShape(call, 0, "shape"), call.OutputType(0)); }

template <typename Number>
void RequireProgress(Number start, Number limit, Number delta) {
  Require(delta != 0, "Requires delta != 0");
  Require(delta > 0 ? start <= limit : start >= limit, "a range from ", start, " to ", limit,
          " can't have the step ", delta);
}

Value IntegerRange(OpCall& call, DType dtype) {
  const int64_t start = call.Int(0), limit = call.Int(1), delta = call.Int(2);
  RequireProgress(start, limit, delta);
  // Unsigned, since the distance between two int64 numbers may not be one.
  const uint64_t direction = delta > 0 ? 1 : -1;
  const uint64_t distance = (static_cast<uint64_t>(limit) - start) * direction;
  const uint64_t size = distance == 0 ? 0 : (distance - 1) / (delta * direction) + 1;
  Require(size <= INT64_MAX, "the range has too many elements");
  return Iota({static_cast<int64_t>(size)}, 0, dtype) * delta + start;
}

double RoundTo(DType dtype, double x) {
  if (dtype == DType::kFloat64) return x;
  if (dtype == DType::kFloat32) return static_cast<float>(x);
  const int digits = dtype == DType::kFloat16 ? 11 : 8;
  int exponent = 0;
  const double fraction = std::frexp(x, &exponent);
  return std::ldexp(std::nearbyint(std::ldexp(fraction, digits)), exponent - digits);
}

// The CPU rounds to the range's type after each step, which decides the size too.
Value FloatRange(OpCall& call, DType dtype) {
  const double start = call.Float(0), limit = call.Float(1), delta = call.Float(2);
  RequireProgress(start, limit, delta);
  const double size = std::ceil(std::abs(RoundTo(dtype, RoundTo(dtype, limit - start) / delta)));
  Require(size < 0x1p63, "the range has too many elements");
  Value steps = Cast(Positions(static_cast<int64_t>(size)), dtype);
  return Cast(steps * Scalar(delta, dtype), dtype) + Scalar(start, dtype);
}

Value Range(OpCall& call) {
  for (int i = 0; i < 3; ++i) LenientScalar(call.Input(i), "each of start, limit and delta");
  const DType dtype = call.OutputType(0);
  return IsFloat(dtype) ? FloatRange(call, dtype) : IntegerRange(call, dtype);
}

Value LinSpace(OpCall& call) {
  Value start = call.Input(0), stop = call.Input(1);
  RequireRank(start, 0, "start");
  RequireRank(stop, 0, "stop");
  const int64_t size = ReadScalar(call, 2, "num");
  Require(size > 0, "Requires num > 0: ", size);
  if (size == 1) return Reshape(start, {1});
  Value i = Positions(size);
  Value step = (stop - start) / (size - 1);
  return Select(i == size - 1, stop, Select(i == 0, start, start + step * Cast(i, step.dtype())));
}

Value OneHot(OpCall& call) {
  Value indices = call.Input(0), on = call.Input(2), off = call.Input(3);
  const int64_t depth = ReadScalar(call, 1, "depth");
  const int64_t axis = call.IntAttr("axis");
  RequireRank(on, 0, "on_value");
  RequireRank(off, 0, "off_value");
  Require(depth >= 0, "depth must be non-negative, but got: ", depth);
  Require(axis >= -1 && axis <= indices.rank(), "axis must be in [-1, ", indices.rank(),
          "], but is ", axis);
  if (indices.dtype() != DType::kInt64) indices = Cast(indices, DType::kInt32);
  indices = ExpandDims(indices, axis);
  return Select(indices == Iota(WithDim(indices.shape(), axis, depth), axis), on, off);
}

// An op that works in place may write into the input later, or into the output. Only a tensor that
// reaches the kernel on the device would be shared with its output.
Value Copy(OpCall& call) {
  const Value x = call.Input(0);
  const auto* input = x.node()->As<InputNode>();
  return input && !input->in_host_memory && x.size() > 0 ? Value(PrivateCopy(x.node()), x.shape())
                                                         : x;
}

TF_OPENCL_REGISTER_OPS {
  Register("Fill", Fill).Host({"dims"});
  Register("Empty", Empty).Host({"shape"});
  Register("Range", Range).Types("Tidx", kFloats | kIndices).Host({"start", "limit", "delta"});
  Register("LinSpace", LinSpace).Host({"num"});
  Register("OneHot", OneHot).Host({"depth"});
  Register("Snapshot", Copy);
  Register("DeepCopy", Copy);
}

}  // namespace
}  // namespace tf_opencl::ops
