#include "cc/ops/array/indexing.h"

namespace tf_opencl::ops {

Value Positions(int64_t size) { return Iota({size}, 0, IndexType(size)); }

Value InRange(const Value& indices, int64_t size) {
  Value wide = Cast(indices, DType::kInt64);
  return (wide >= 0) & (wide < size);
}

void CheckInRange(OpCall& call, const Value& indices, int64_t size, const char* name) {
  call.Check(InRange(indices, size), StrCat("an element of ", name, " is not in [0, ", size, ")"));
}

void CheckByPolicy(OpCall& call, const Value& flat_indices) {
  const std::string policy =
      call.HasAttr("bad_indices_policy") ? call.StringAttr("bad_indices_policy") : "";
  if (policy == "IGNORE") return;
  Require(policy.empty() || policy == "DEFAULT" || policy == "ERROR",
          "bad_indices_policy must be DEFAULT, ERROR or IGNORE, but is ", policy);
  const char* message = "an element of indices lies outside the tensor";
  // Whoever asks for the error by name gets it, at the price of a wait.
  if (policy == "ERROR") return Require(call.Read(CountTrue(flat_indices < 0))[0] == 0, message);
  call.Check(flat_indices >= 0, message);
}

Value FlatIndices(const Value& coordinates, const Dims& shape) {
  const DType dtype = coordinates.dtype() == DType::kInt64 ? DType::kInt64  //
                                                           : IndexType(NumElements(shape));
  Value flat = Zeros(SubDims(coordinates.shape(), 0, -1), dtype);
  Value inside = Literal(1, DType::kBool);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    Value coordinate = Pick(coordinates, -1, axis);
    flat = flat * shape[axis] + Cast(coordinate, dtype);
    inside = inside & InRange(coordinate, shape[axis]);
  }
  return Select(inside, flat, -1);
}

Value Coordinates(const Value& flat_indices, const Dims& shape) {
  Value flat = ExpandDims(flat_indices, -1);
  if (shape.size() == 1) return Cast(flat, DType::kInt64);
  const DType dtype = IndexType(NumElements(shape));
  return Cast(flat / IntConstant(RowMajorStrides(shape), dtype) % IntConstant(shape, dtype),
              DType::kInt64);
}

Value CountTrue(const Value& mask) {
  return Cast(Sum(Cast(mask, IndexType(mask.size())), AllAxes(mask)), DType::kInt64);
}

int64_t ReadSize(OpCall& call, const Value& size, const Value& ok, const std::string& message) {
  const Dims answer = call.Read(Stack({Cast(size, DType::kInt64), CountTrue(~ok)}, 0));
  Require(answer[1] == 0, message);
  return answer[0];
}

Dims ReadVector(OpCall& call, int index, const char* name) {
  RequireRank(call.Input(index), 1, name);
  return call.Ints(index);
}

Dims ReadShape(OpCall& call, int index, const char* name) {
  const Dims shape = ReadVector(call, index, name);
  NumElements(shape);  // Rejects negative sizes and overflow.
  return shape;
}

int64_t ReadScalar(OpCall& call, int index, const char* name) {
  RequireRank(call.Input(index), 0, name);
  return call.Int(index);
}

Margins ReadMargins(OpCall& call, int index, int axes, const char* name) {
  RequireShape(call.Input(index), {axes, 2}, name);
  const Dims pairs = call.Ints(index);
  Margins margins;
  for (size_t i = 0; i < pairs.size(); ++i) {
    // The upper bound keeps sums of sizes from overflowing.
    Require(pairs[i] >= 0 && pairs[i] < INT64_MAX / 4, name,
            " must be non-negative sizes, but are ", pairs);
    (i % 2 == 0 ? margins.before : margins.after).push_back(pairs[i]);
  }
  return margins;
}

}  // namespace tf_opencl::ops
