// Reading and assigning variables.

#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

// TensorFlow keeps int32 variables on the CPU.
constexpr TypeSet kStorable = kAllTypes - DType::kInt32;

Value VariableOfType(OpCall& call) {
  const Value variable = call.Variable(0);
  Require(variable.dtype() == call.TypeAttr("dtype"), "the variable is ", variable.dtype(),
          ", not ", call.TypeAttr("dtype"));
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

TF_OPENCL_REGISTER_OPS {
  Register("VariableShape", VariableShape).Host({"output"}).ShapeOnly().InClustersOnly();
  // Alone, these two just share a tensor with the variable.
  Register("ReadVariableOp", VariableOfType).Types("dtype", kStorable).InClustersOnly();
  Register("AssignVariableOp", Assignment([](const Value&, const Value& x) { return x; }))
      .Types("dtype", kStorable)
      .InClustersOnly();
  Register("AssignAddVariableOp",
           Assignment([](const Value& old, const Value& x) { return old + x; }))
      .Types("dtype", kStorable - DType::kBool);
  Register("AssignSubVariableOp",
           Assignment([](const Value& old, const Value& x) { return old - x; }))
      .Types("dtype", kStorable - DType::kBool);
}

}  // namespace
}  // namespace tf_opencl::ops
