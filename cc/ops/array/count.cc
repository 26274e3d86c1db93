// Putting values into bins, and counting them.

#include <cmath>
#include <string>
#include <vector>

#include "cc/ir/scatter.h"
#include "cc/ir/sort.h"
#include "cc/ops/array/indexing.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

// Counts each row of `bins` apart. Bins from `size` on are dropped.
Value CountRows(OpCall& call, const Value& bins, bool is_binary) {
  Value weights = call.Input(2);
  const int64_t size = ReadScalar(call, 1, "size");
  Require(size >= 0, "size (", size, ") must be non-negative");
  if (weights.size() > 0) RequireShape(weights, call.Input(0).shape(), "weights");
  call.Check(bins >= 0, "Input arr must be non-negative!");

  const Dims shape = {bins.dim(0), size};
  const int64_t total = NumElements(shape);
  Value slots = bins;
  if (bins.dim(0) > 1) {
    slots = Select(InRange(bins, size), Iota(bins.shape(), 0, IndexType(total)) * size + bins, -1);
  }
  if (is_binary) return Reshape(Occurrences(slots, total) > 0, shape);
  if (weights.size() == 0) return Reshape(Occurrences(slots, total), shape);
  return Reshape(SegmentSum(Flatten(weights), Flatten(slots), total), shape);
}

Value CountAll(OpCall& call, bool is_binary) {
  return Flatten(CountRows(call, ExpandDims(Flatten(call.Input(0)), 0), is_binary));
}

Value DenseBincount(OpCall& call) {
  Value bins = call.Input(0);
  Require(bins.rank() <= 2, "input must have rank 2 or less, but has shape ", bins.shape());
  const bool is_binary = call.BoolAttr("binary_output");
  return bins.rank() == 2 ? CountRows(call, bins, is_binary) : CountAll(call, is_binary);
}

template <typename Number, typename Convert>
Value ConvertedConstant(const std::vector<double>& values, DType dtype, Convert convert) {
  std::vector<Number> numbers;
  for (double value : values) numbers.push_back(convert(value));
  const auto* bytes = reinterpret_cast<const char*>(numbers.data());
  return Constant(std::string(bytes, bytes + numbers.size() * sizeof(Number)), dtype,
                  {static_cast<int64_t>(numbers.size())});
}

// The edges are rounded up to the type of `x`, which gives the answer of a comparison of doubles on
// a device that has none.
Value EdgesFor(const Value& x, const std::vector<double>& edges) {
  if (x.dtype() == DType::kFloat64)
    return ConvertedConstant<double>(edges, x.dtype(), [](double edge) { return edge; });
  if (IsFloat(x.dtype())) {
    return ConvertedConstant<float>(edges, DType::kFloat32, [](double edge) {
      const float nearest = static_cast<float>(edge);
      return nearest < edge ? std::nextafter(nearest, INFINITY) : nearest;
    });
  }
  return ConvertedConstant<int64_t>(edges, DType::kInt64, [](double edge) {
    return edge < 0x1p63 ? static_cast<int64_t>(std::ceil(std::fmax(edge, -0x1p63))) : INT64_MAX;
  });
}

// For each element of a vector, how many of the `edges` it reaches. They lie `step` apart, after
// `low`. Where floats can tell the nearest edge, only that one is looked at.
Value EdgesReached(const Value& x, const Value& edges, double low, double step) {
  const Value wide = Cast(x, edges.dtype());
  if (!IsFloat(x.dtype()) || edges.size() == 0 || edges.size() > (1 << 18) || step < 1e-30 ||
      step > 1e30) {
    return SearchSorted(edges, wide, Side::kRight);
  }
  const Value place = (wide - Scalar(low, wide.dtype())) * Scalar(1 / step, wide.dtype()) - 0.5;
  const Value nearest =
      Cast(Select(place < edges.size() - 1, Maximum(place, 0), edges.size() - 1), DType::kInt32);
  return nearest + Cast(~(wide < Take(edges, nearest, 0)), DType::kInt32);
}

// The smallest double that the CPU's rounded arithmetic puts into `bin` or a later one.
double FirstOfBin(double low, double high, double step, int64_t bin) {
  const double origin = low;
  for (double middle = low / 2 + high / 2; low < middle && middle < high;
       middle = low / 2 + high / 2) {
    ((middle - origin) / step >= bin ? high : low) = middle;
  }
  return high;
}

Value HistogramFixedWidth(OpCall& call) {
  Value x = call.Input(0), range = call.Input(1);
  RequireShape(range, {2}, "value_range");
  const int64_t bins = ReadScalar(call, 2, "nbins");
  std::vector<double> ends;
  if (IsFloat(x.dtype())) {
    ends = call.ReadFloats(range);
    call.Check(~IsNan(x), "Histogram values must not contain NaN");
  } else {
    for (int64_t end : call.Read(range)) ends.push_back(end);
  }
  Require(ends[0] < ends[1], "value_range must be ascending, but is ", ends[0], " to ", ends[1]);
  Require(bins > 0, "nbins should be a positive number, but got ", bins);
  // The edges are worked out while the op is recorded, and kept with the plan.
  constexpr int64_t kMostBins = 1 << 24;
  if (bins > kMostBins)
    Fail(Code::kUnimplemented, "nbins is ", bins, ", but at most ", kMostBins, " are supported");
  const double step = ends[1] / bins - ends[0] / bins;
  Require(std::isfinite(step), "Step is not finite");

  std::vector<double> edges;
  for (int64_t bin = 1; bin < bins; ++bin) edges.push_back(FirstOfBin(ends[0], ends[1], step, bin));
  return Occurrences(EdgesReached(Flatten(x), EdgesFor(x, edges), ends[0], step), bins);
}

TF_OPENCL_REGISTER_OPS {
  Register("Bincount", [](OpCall& call) { return CountAll(call, false); }).Host({"size"});
  Register("DenseBincount", DenseBincount).Host({"size"});
  Register("HistogramFixedWidth", HistogramFixedWidth).Host({"value_range", "nbins"});
}

}  // namespace
}  // namespace tf_opencl::ops
