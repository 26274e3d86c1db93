#include "cc/ir/routine.h"

#include "cc/base/strings.h"
#include "cc/ir/graph.h"

namespace tf_opencl::ir {

namespace {

Values Call(const Routine& routine, bool copies) {
  RoutineNode node{routine.file,
                   routine.entry,
                   routine.source,
                   routine.defines,
                   static_cast<int>(routine.inputs.size()),
                   {},
                   routine.sizes,
                   routine.items,
                   routine.cooperative,
                   routine.scratch_per_lane,
                   routine.scratch_per_group,
                   routine.lanes};
  Nodes operands;
  for (const Value& input : routine.inputs) operands.push_back(input.node());
  for (const Routine::Output& output : routine.outputs) {
    const int64_t size = NumElements(output.shape);
    const bool initialised = output.initial && size > 0;
    node.outputs.push_back({output.dtype, size, initialised ? int(operands.size()) : -1});
    if (!initialised) continue;
    operands.push_back(copies ? PrivateCopy(output.initial.node()) : output.initial.node());
  }
  const Node* call = AddNode(node, DType::kUint8, 0, operands);

  Values results;
  for (const Routine::Output& output : routine.outputs) {
    const ResultNode result{static_cast<int>(results.size())};
    const bool untouched = routine.items == 0 && output.initial;
    results.push_back(untouched
                          ? output.initial
                          : Value(AddNode(result, output.dtype, NumElements(output.shape), {call}),
                                  output.shape));
  }
  return results;
}

}  // namespace

Values Run(const Routine& routine) { return Call(routine, /*copies=*/true); }

// The first step's private copy makes each call unlike any other, so only the next step reads it.
Values RunInTurn(const std::vector<Routine>& steps) {
  Values results = Run(steps[0]);
  for (size_t i = 1; i < steps.size(); ++i) {
    Routine step = steps[i];
    step.outputs.assign(results.begin(), results.end());
    results = Call(step, /*copies=*/false);
  }
  return results;
}

std::string StorageTypeName(DType dtype) {
  if (IsComplex(dtype)) return StorageTypeName(RealType(dtype)) + "2";
  if (dtype == DType::kFloat32) return "float";
  if (dtype == DType::kFloat64) return "double";
  const int bytes = SizeOf(dtype);
  const char* integer = bytes == 1 ? "char" : bytes == 2 ? "short" : bytes == 4 ? "int" : "long";
  return StrCat(IsSignedInteger(dtype) ? "" : "u", integer);
}

}  // namespace tf_opencl::ir
