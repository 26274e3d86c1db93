// Element-wise arithmetic on several tensors.

#include <algorithm>

#include "cc/ir/node.h"
#include "cc/ops/math/elementwise.h"
#include "cc/ops/math/generic_math.h"

namespace tf_opencl::ops {
namespace {

OpSpec& RegisterDivision(const char* name, Value (*divide)(const Value&, const Value&)) {
  return Register(name, [divide](OpCall& call) {
    const Value y = call.Input(1);
    const Value result = divide(call.Input(0), y);
    if (IsInteger(y.dtype()) && result.size() > 0) call.Check(y != 0, "Integer division by zero");
    return result;
  });
}

// The CPU rounds a quotient to its type before it rounds it to a whole number.
Value Quotient(const Value& x, const Value& y) { return Cast(x / y, x.dtype()); }

Value FloorDivide(const Value& x, const Value& y) {
  return IsInteger(x.dtype()) ? FloorDiv(x, y) : Floor(Quotient(x, y));
}

Value TruncateDivide(const Value& x, const Value& y) {
  return IsInteger(x.dtype()) ? x / y : Builtin("trunc", {Quotient(x, y)});
}

bool IsConstant(OpCall& call, const Value& x, double value) {
  return x.rank() == 0 && x.node()->As<ConstantNode>() && call.ReadFloats(x)[0] == value;
}

Value Pow(OpCall& call) {
  const Value x = call.Input(0), y = call.Input(1);
  // Grappler spells out other small powers, but cubes (as in GELU) only for the CPU.
  if (IsFloat(x.dtype()) && IsConstant(call, y, 3)) return x * x * x;
  if (!IsInteger(x.dtype())) return generic::Pow(x, y);
  call.Check(y >= 0, "Integers to negative integer powers are not allowed");
  return Call("integer_power", "integer_power", {x, y});
}

Value SquaredDifference(const Value& x, const Value& y) { return (x - y) * Conj(x - y); }

Value AddN(OpCall& call) {
  const Values terms = call.Inputs(0, call.num_inputs());
  for (const Value& term : terms) RequireShape(term, terms[0].shape(), "every input");
  // A sum written out needs a program for each number of terms. For many small tensors that are in
  // memory already, building that would cost far more than copying them together.
  const auto is_stored = [](const Value& x) {
    return x.node()->As<InputNode>() && !x.node()->on_host;
  };
  if (terms.size() > 8 && terms.size() * terms[0].size() <= 1 << 22 &&
      std::all_of(terms.begin(), terms.end(), is_stored)) {
    return Sum(Stack(terms, 0), {0});
  }
  Value sum = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) sum = sum + terms[i];
  return sum;
}

Value ClipByValue(OpCall& call) {
  const Value x = call.Input(0), low = call.Input(1), high = call.Input(2);
  for (const Value& limit : {low, high}) {
    Require(limit.rank() == 0 || limit.shape() == x.shape(),
            "clip_value_min and clip_value_max must be scalars or have the input's shape ",
            x.shape(), ", not ", limit.shape());
  }
  // A limit that is NaN limits nothing.
  const Value capped = Select(high < x, high, x);
  return Select(capped < low, low, capped);
}

Value Cross(const Value& a, const Value& b) {
  RequireShape(b, a.shape(), "b");
  RequireMinRank(a, 1, "a");
  if (a.dim(-1) != 3) {
    Fail(Code::kFailedPrecondition, "the last axis must have size 3, but the shape is ", a.shape());
  }
  const auto rotated = [](const Value& x, int by) { return Take(x, (Iota({3}, 0) + by) % 3, -1); };
  return rotated(a, 1) * rotated(b, 2) - rotated(a, 2) * rotated(b, 1);
}

}  // namespace

TF_OPENCL_REGISTER_OPS {
  for (const char* name : {"Add", "AddV2"}) {
    RegisterBinary(name, [](auto& x, auto& y) { return x + y; }).T(kNumbers);
  }
  RegisterBinary("Sub", [](auto& x, auto& y) { return x - y; }).T(kNumbers);
  RegisterBinary("Mul", [](auto& x, auto& y) { return x * y; }).T(kNumbers);
  RegisterBinary("SquaredDifference", SquaredDifference).T(kContinuous | kIndices);
  RegisterBinary("Maximum", [](auto& x, auto& y) { return Maximum(x, y); }).T(kReals);
  RegisterBinary("Minimum", [](auto& x, auto& y) { return Minimum(x, y); }).T(kReals);
  Register("Pow", Pow).T(kContinuous | kSigned);
  Register("AddN", AddN).T(kNumbers);
  Register("ClipByValue", ClipByValue).T(kReals);
  RegisterBinary("Cross", Cross).T(kReals);

  RegisterDivision("Div", [](auto& x, auto& y) { return x / y; }).T(kNumbers);
  RegisterDivision("RealDiv", [](auto& x, auto& y) { return x / y; }).T(kContinuous);
  RegisterDivision("FloorDiv", FloorDivide).T(kReals);
  RegisterDivision("TruncateDiv", TruncateDivide).T(kReals);
  RegisterDivision("FloorMod", [](auto& x, auto& y) { return FloorMod(x, y); }).T(kReals);
  for (const char* name : {"Mod", "TruncateMod"}) {
    RegisterDivision(name, [](auto& x, auto& y) { return x % y; }).T(kFloats | kIndices);
  }

  RegisterBinary("DivNoNan", [](auto& x, auto& y) {
    return Select(y == 0, 0, x / y);
  }).T(kContinuous);
  RegisterBinary("MulNoNan", [](auto& x, auto& y) {
    return Select(y == 0, 0, x * y);
  }).T(kContinuous);
  RegisterBinary("Xdivy", [](auto& x, auto& y) { return Select(x == 0, 0, x / y); }).T(kContinuous);
  RegisterBinary("Xlogy", [](auto& x, auto& y) {
    return Select(x == 0, 0, x * generic::Log(y));
  }).T(kContinuous);
  RegisterBinary("Xlog1py", [](auto& x, auto& y) {
    return Select(x == 0, 0, x * generic::Log1p(y));
  }).T(kContinuous);

  RegisterBinary("Atan2", [](auto& y, auto& x) { return Builtin("atan2", {y, x}); }).T(kFloats);
  RegisterBinary("NextAfter", [](auto& x, auto& y) {
    return Builtin("nextafter", {x, y});
  }).T(kFullFloats);
}

}  // namespace tf_opencl::ops
