// Reductions over the rows that share a segment id.

#include <cfloat>
#include <string>

#include "cc/ir/scatter.h"
#include "cc/ir/sort.h"
#include "cc/ops/array/indexing.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

// What a sum is divided by: nothing, the size of its segment, or the square root of that.
enum class Norm { kNone, kMean, kSqrtN };

// A vector with one element for each row of `rows`, shaped to broadcast against it.
Value PerRow(const Value& vector, const Value& rows) {
  return Reshape(vector, WithDim(Dims(rows.rank(), 1), 0, vector.size()));
}

// Divides row i of `x` according to the size of segment i.
Value Normalize(Norm norm, const Value& x, const Value& ids) {
  if (norm == Norm::kNone) return x;
  Value counts = Maximum(PerRow(Occurrences(ids, x.dim(0)), x), 1);
  Value sizes = Cast(counts, RealType(ComputeType(x.dtype())));
  return x / (norm == Norm::kMean ? sizes : Sqrt(sizes));
}

Value IsAscending(const Value& ids) { return ids >= PadAxis(ids, 0, 1, -1); }

constexpr char kNotAscending[] = "segment ids must be ascending and not negative";

int64_t ReadSegmentCount(OpCall& call, const Value& ids) {
  if (ids.size() == 0) return 0;
  const int64_t last =
      ReadSize(call, Pick(ids, 0, ids.size() - 1), IsAscending(ids), kNotAscending);
  Require(last < INT64_MAX, "the last segment id is too large");
  return last + 1;
}

int64_t ReadNumSegments(OpCall& call, int index) {
  const int64_t segments = ReadScalar(call, index, "the number of segments");
  Require(segments >= 0, "the number of segments must not be negative, but is ", segments);
  return segments;
}

Value Identity(Combiner combiner, DType dtype) {
  if (combiner == Combiner::kMin) return Highest(dtype);
  if (combiner == Combiner::kMax) return Lowest(dtype);
  return Literal(combiner == Combiner::kMul ? 1 : 0, dtype);
}

// The unsorted ops start their minima and maxima from the ends of the finite numbers.
Value FiniteIdentity(Combiner combiner, DType dtype) {
  if (!IsFloat(dtype) || (combiner != Combiner::kMin && combiner != Combiner::kMax)) {
    return Identity(combiner, dtype);
  }
  const double largest = dtype == DType::kFloat16    ? 0x1.ffcp15
                         : dtype == DType::kBfloat16 ? 0x1.fep127
                         : dtype == DType::kFloat32  ? FLT_MAX
                                                     : DBL_MAX;
  return Literal(combiner == Combiner::kMin ? largest : -largest, dtype);
}

OpFunction UnsortedSegment(Combiner combiner) {
  return [combiner](OpCall& call) {
    Value data = call.Input(0), ids = call.Input(1);
    const int64_t segments = ReadNumSegments(call, 2);
    call.Check(Cast(ids, DType::kInt64) < segments,
               StrCat("a segment id is out of range [0, ", segments, ")"));
    return ScatterOnto(combiner, FiniteIdentity(combiner, data.dtype()), segments, ids, data);
  };
}

OpFunction Segment(Combiner combiner, Norm norm = Norm::kNone) {
  return [combiner, norm](OpCall& call) {
    Value data = call.Input(0), ids = call.Input(1);
    RequireMinRank(data, 1, "data");
    RequireShape(ids, {data.dim(0)}, "segment_ids");
    const int64_t segments = ReadSegmentCount(call, ids);
    if (norm != Norm::kNone) data = Widen(data);
    Value result = ScatterOnto(combiner, Identity(combiner, data.dtype()), segments, ids, data,
                               IndexOrder::kAscending);
    if (combiner == Combiner::kMin || combiner == Combiner::kMax) {
      return Select(PerRow(Occurrences(ids, segments), result) > 0, result, 0);
    }
    return Normalize(norm, result, ids);
  };
}

void RequireSparseSegmentShapes(const OpCall& call) {
  RequireMinRank(call.Input(0), 1, "data");
  RequireRank(call.Input(1), 1, "indices");
  RequireShape(call.Input(2), call.Input(1).shape(), "segment_ids");
}

OpFunction SparseSegment(Norm norm) {
  return [norm](OpCall& call) {
    RequireSparseSegmentShapes(call);
    Value data = call.Input(0), indices = call.Input(1), ids = call.Input(2);
    const int64_t segments =
        call.num_inputs() == 4 ? ReadNumSegments(call, 3) : ReadSegmentCount(call, ids);
    CheckInRange(call, indices, data.dim(0), "indices");
    CheckInRange(call, ids, segments, "segment_ids");
    call.Check(IsAscending(ids), kNotAscending);
    // Only reading the number of segments has checked the ids for certain.
    const IndexOrder order = call.num_inputs() == 4 ? IndexOrder::kAny : IndexOrder::kAscending;
    return Normalize(norm, SegmentSum(Widen(Take(data, indices, 0)), ids, segments, order), ids);
  };
}

// The gradient with respect to each row that was taken.
Value TakenRowsGrad(OpCall& call, Norm norm) {
  RequireSparseSegmentShapes(call);
  Value dy = call.Input(0), ids = call.Input(2);
  CheckInRange(call, ids, dy.dim(0), "segment_ids");
  return Take(Normalize(norm, dy, ids), ids, 0);
}

OpFunction SparseSegmentGrad(Norm norm) {
  return [norm](OpCall& call) {
    Value taken = TakenRowsGrad(call, norm);
    const int64_t rows = ReadNumSegments(call, 3);
    if (rows > 0) CheckInRange(call, call.Input(1), rows, "indices");
    return SegmentSum(taken, call.Input(1), rows);
  };
}

// Gives only the rows that were taken, and their indices.
OpFunction SparseSegmentGradV2(Norm norm) {
  return [norm](OpCall& call) -> Results {
    Value taken = TakenRowsGrad(call, norm);
    Value indices = call.Input(1);
    Value sorted = Sort(indices).keys;
    Value is_first = sorted != PadAxis(sorted, 0, 1, -1, -1);
    const int64_t count =
        ReadSize(call, CountTrue(is_first), InRange(indices, ReadNumSegments(call, 3)),
                 "an element of indices is out of range");
    Value distinct = Take(sorted, TruePositions(is_first, count), 0);
    return {SegmentSum(taken, SearchSorted(distinct, indices, Side::kLeft), count), distinct};
  };
}

void RegisterCombiner(const std::string& name, Combiner combiner, TypeSet types) {
  Register("Segment" + name, Segment(combiner)).T(types).ReadsDevice();
  Register("UnsortedSegment" + name, UnsortedSegment(combiner)).T(types).Host({"num_segments"});
}

void RegisterSparse(const std::string& name, Norm norm, TypeSet types) {
  Register(name, SparseSegment(norm)).T(types).ReadsDevice();
  Register(name + "WithNumSegments", SparseSegment(norm)).T(types).Host({"num_segments"});
  Register(name + "Grad", SparseSegmentGrad(norm)).Host({"output_dim0"});
  Register(name + "GradV2", SparseSegmentGradV2(norm)).Host({"dense_output_dim0"}).ReadsDevice();
}

TF_OPENCL_REGISTER_OPS {
  RegisterCombiner("Sum", Combiner::kAdd, kNumbers);
  RegisterCombiner("Prod", Combiner::kMul, kNumbers);
  RegisterCombiner("Min", Combiner::kMin, kReals);
  RegisterCombiner("Max", Combiner::kMax, kReals);
  Register("SegmentMean", Segment(Combiner::kAdd, Norm::kMean)).T(kNumbers).ReadsDevice();
  RegisterSparse("SparseSegmentSum", Norm::kNone, kReals);
  RegisterSparse("SparseSegmentMean", Norm::kMean, kFloats);
  RegisterSparse("SparseSegmentSqrtN", Norm::kSqrtN, kFloats);
}

}  // namespace
}  // namespace tf_opencl::ops
