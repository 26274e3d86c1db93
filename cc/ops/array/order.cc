// Ops that depend on the order along an axis: the largest elements, searches and running totals.

#include "cc/ir/scan.h"
#include "cc/ir/sort.h"
#include "cc/ops/array/indexing.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

Sorted FirstK(const Value& x, Order order, int64_t k) {
  Require(k >= 0, "Need k >= 0, got ", k);
  Require(k <= x.dim(-1), "input must have at least k columns. Had ", x.dim(-1), ", needed ", k);
  return Sort(x, order, k);
}

Results TopKV2(OpCall& call) {
  Value x = call.Input(0);
  RequireMinRank(x, 1, "input");
  const int index_bits = 8 * SizeOf(call.OutputType(1));
  Require(x.dim(-1) >> (index_bits - 1) == 0, "indices of ", call.OutputType(1), " can't count ",
          x.dim(-1), " columns");
  const Sorted top = FirstK(x, Order::kDescending, ReadScalar(call, 1, "k"));
  return {top.keys, top.positions};
}

// The exact answer meets any recall target.
Results ApproxTopK(OpCall& call) {
  Value x = call.Input(0);
  const int axis = NormalizeAxis(call.IntAttr("reduction_dimension"), x.rank());
  const Order order = call.BoolAttr("is_max_k") ? Order::kDescending : Order::kAscending;
  const Sorted top = FirstK(MoveAxis(x, axis, -1), order, call.IntAttr("k"));
  return {MoveAxis(top.keys, -1, axis), MoveAxis(top.positions, -1, axis)};
}

// Ties count in the target's favour. Any prediction that isn't finite makes the answer false.
Value InTopK(OpCall& call) {
  Value predictions = call.Input(0), targets = call.Input(1);
  RequireRank(predictions, 2, "predictions");
  RequireShape(targets, {predictions.dim(0)}, "targets");
  Value k = call.HasAttr("k") ? IntScalar(call.IntAttr("k")) : call.Input(2);
  RequireRank(k, 0, "k");
  Value own = TakeAlong(predictions, ExpandDims(targets, 1), 1);
  Value better = Sum(Cast(predictions > own, IndexType(predictions.dim(1))), {1});
  return (better < k) & All(IsFinite(predictions), {1}) & InRange(targets, predictions.dim(1));
}

OpFunction Bound(Side side) {
  return [side](OpCall& call) {
    RequireRank(call.Input(0), 2, "sorted_inputs");
    RequireRank(call.Input(1), 2, "values");
    return SearchSorted(call.Input(0), call.Input(1), side);
  };
}

// What tf_opencl/shims/speed/searchsorted.py calls.
Value SearchLastAxis(OpCall& call) {
  const Value sorted = call.Input(0), values = call.Input(1);
  RequireMinRank(sorted, 1, "sorted_sequence");
  RequireMinRank(values, 1, "values");
  Require(SubDims(sorted.shape(), 0, -1) == SubDims(values.shape(), 0, -1) && sorted.size() > 0 &&
              values.size() > 0 && sorted.dim(-1) < INT32_MAX,
          "can't look for ", values.shape(), " in ", sorted.shape());
  return SearchSorted(sorted, values,
                      call.StringAttr("side") == "left" ? Side::kLeft : Side::kRight);
}

OpFunction Cumulative(Accumulation accumulation) {
  return [accumulation](OpCall& call) {
    Value x = call.Input(0);
    const int axis = NormalizeAxis(ReadScalar(call, 1, "axis"), x.rank());
    return Scan(accumulation, x, axis, {call.BoolAttr("exclusive"), call.BoolAttr("reverse")});
  };
}

TF_OPENCL_REGISTER_OPS {
  Register("TopKV2", TopKV2).Host({"k"}).KeepsResults();
  Register("ApproxTopK", ApproxTopK).KeepsResults();
  Register("InTopK", InTopK);
  Register("InTopKV2", InTopK);
  Register("LowerBound", Bound(Side::kLeft)).T(kReals).KeepsResults();
  Register("UpperBound", Bound(Side::kRight)).T(kReals).KeepsResults();
  Register("OpenclSearchSorted", SearchLastAxis).T(kReals).KeepsResults();
  Register("Cumsum", Cumulative(Accumulation::kSum)).Host({"axis"});
  Register("Cumprod", Cumulative(Accumulation::kProd)).Host({"axis"});
  Register("CumulativeLogsumexp", Cumulative(Accumulation::kLogSumExp)).Host({"axis"});
}

}  // namespace
}  // namespace tf_opencl::ops
