// Reading and assigning variables.

#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

Value VariableOfType(OpCall& call) {
  const Value variable = call.Variable(0);
  const DType dtype = call.TypeAttr(call.HasAttr("dtype") ? "dtype" : "T");
  Require(variable.dtype() == dtype, "the variable is ", variable.dtype(), ", not ", dtype);
  return variable;
}

// `combine` gives the new value from the old one and the operand.
OpFunction Assignment(Value (*combine)(const Value&, const Value&)) {
  return [combine](OpCall& call) {
    const Value old = VariableOfType(call), operand = call.Input(1);
    // Assign checks the shape, which broadcasting mustn't hide from it.
    call.Assign(0, operand.shape() == old.shape() ? combine(old, operand) : operand);
    return Results();
  };
}

Results VariableShape(OpCall& call) { return IntConstant(call.Variable(0).shape()); }

Results CountUpTo(OpCall& call) {
  const Value count = call.Variable(0);
  RequireRank(count, 0, "ref");
  const int64_t limit = call.IntAttr("limit");
  if (call.Read(count >= limit)[0]) Fail(Code::kOutOfRange, "Reached limit of ", limit);
  call.Assign(0, count + 1);
  return count;
}

void RegisterUpdate(const std::string& name, Value (*combine)(const Value&, const Value&)) {
  Register(name + "VariableOp", Assignment(combine)).Types("dtype", kStorable - DType::kBool);
  Register(name, Assignment(combine)).T(kStorable - DType::kBool).InPlace();
}

TF_OPENCL_REGISTER_OPS {
  Register("VariableShape", VariableShape).Host({"output"}).ShapeOnly().InClustersOnly();
  // Alone, these two just share a tensor with the variable.
  Register("ReadVariableOp", VariableOfType)
      .Types("dtype", kStorable)
      .WithoutVariable(Code::kFailedPrecondition)
      .InClustersOnly();
  Register("AssignVariableOp", Assignment([](const Value&, const Value& x) { return x; }))
      .Types("dtype", kStorable)
      .InClustersOnly();
  RegisterUpdate("AssignAdd", [](const Value& old, const Value& x) { return old + x; });
  RegisterUpdate("AssignSub", [](const Value& old, const Value& x) { return old - x; });
  Register("CountUpTo", CountUpTo).T(DType::kInt64).ReadsDevice();
}

}  // namespace
}  // namespace tf_opencl::ops
