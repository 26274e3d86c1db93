// Reductions over axes, and the positions of extremes.

#include <cfloat>

#include "cc/ops/array/indexing.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

Dims DistinctAxes(OpCall& call, int rank) {
  Dims axes = call.Ints(1);
  std::vector<bool> seen(rank);
  for (int64_t& axis : axes) {
    axis = NormalizeAxis(axis, rank);
    Require(!seen[axis], "Invalid reduction arguments: Axes contains duplicate dimension: ", axis);
    seen[axis] = true;
  }
  return axes;
}

OpSpec& RegisterReduction(const char* name, Value (*reduce)(const Value&, const Dims&, bool)) {
  const auto op = [reduce](OpCall& call) {
    const Value x = call.Input(0);
    return reduce(x, DistinctAxes(call, x.rank()), call.BoolAttr("keep_dims"));
  };
  return Register(name, op).Types("Tidx", kIndices).Host({"reduction_indices"});
}

// As on the CPU, integers are summed in 64 bits, and only floats have NaN as the mean of nothing.
Value MeanOp(const Value& x, const Dims& axes, bool keep_dims) {
  if (x.size() == 0 && !IsFloat(x.dtype())) return Sum(x, axes, keep_dims);
  if (!IsInteger(x.dtype())) return Mean(x, axes, keep_dims);
  const DType wide = IsSignedInteger(x.dtype()) ? DType::kInt64 : DType::kUint64;
  return Mean(Cast(x, wide), axes, keep_dims);
}

Value EuclideanNorm(const Value& x, const Dims& axes, bool keep_dims) {
  return Sqrt(Sum(Real(x * Conj(x)), axes, keep_dims));
}

Value L2Loss(OpCall& call) {
  const Value x = call.Input(0);
  return Sum(Square(x), AllAxes(x)) / 2;
}

double LargestFinite(DType dtype) {
  switch (dtype) {
    case DType::kFloat16:
      return 0x1.ffcp15;
    case DType::kBfloat16:
      return 0x1.fep127;
    case DType::kFloat32:
      return FLT_MAX;
    default:
      return DBL_MAX;
  }
}

// Integers whose maximum lies where the CPU finds the extreme of x. Its search starts from the
// worst finite value, which NaN and anything worse therefore tie with.
Value SearchKeys(const Value& x, Reduction extreme) {
  if (!IsFloat(x.dtype())) return extreme == Reduction::kMax ? x : ~x;
  const Value score = extreme == Reduction::kMax ? Widen(x) : -x;
  const double worst = -LargestFinite(x.dtype());
  const Value limited = Select(score > worst, score, worst);
  const Value size = Bitcast(Abs(limited), NeedsFp64(x.dtype()) ? DType::kInt64 : DType::kInt32);
  return Select(limited < 0, -size, size);
}

// The position of the first maximum.
Value FirstMax(const Value& keys, int axis) {
  const int64_t length = keys.dim(axis);
  const Value position = Iota(keys.shape(), axis, IndexType(length));
  if (SizeOf(keys.dtype()) <= 4 && position.dtype() == DType::kInt32) {
    // One pass will do if key and position fit in one integer.
    // Under Zink on NVIDIA's driver, shifting a widened int32 by 31 negates it.
    const int shift = keys.dtype() == DType::kUint32 ? 31 : 32;
    const Value packed = Cast(keys, DType::kInt64) << shift | (INT32_MAX - position);
    return INT32_MAX - (Max(packed, {axis}) & INT32_MAX);
  }
  // Two kernels that each computed the keys might round them differently.
  const Value stored = Materialize(keys);
  return Min(Select(stored == Max(stored, {axis}, kKeepDims), position, length), {axis});
}

void RegisterArgExtreme(const char* name, Reduction extreme) {
  const auto op = [extreme](OpCall& call) {
    const Value x = call.Input(0);
    const int axis = NormalizeAxis(ReadScalar(call, 1, "dimension"), x.rank());
    Require(x.dim(axis) > 0, "Reduction axis ", axis, " is empty in shape ", x.shape());
    return FirstMax(SearchKeys(x, extreme), axis);
  };
  Register(name, op)
      .T(kReals | DType::kBool)
      .Types("Tidx", kIndices)
      .Types("output_type", kIndices)
      .Host({"dimension"});
}

}  // namespace

TF_OPENCL_REGISTER_OPS {
  RegisterReduction("Sum", Sum).T(kNumbers);
  RegisterReduction("Mean", MeanOp).T(kNumbers);
  RegisterReduction("Prod", Prod).T(kNumbers);
  RegisterReduction("Min", Min).T(kReals);
  RegisterReduction("Max", Max).T(kReals);
  RegisterReduction("All", All);
  RegisterReduction("Any", Any);
  RegisterReduction("EuclideanNorm", EuclideanNorm).T(kFloats | kComplexes);
  Register("L2Loss", L2Loss).T(kFloats);
  RegisterArgExtreme("ArgMax", Reduction::kMax);
  RegisterArgExtreme("ArgMin", Reduction::kMin);
}

}  // namespace tf_opencl::ops
