#include "cc/plugin/user_routine_op.h"

#include "cc/plugin/status.h"
#include "tensorflow/c/ops.h"

namespace tf_opencl::plugin {

void DefineUserRoutineOp() {
  TF_OpDefinitionBuilder* op = TF_NewOpDefinitionBuilder("OpenclRoutine");
  TF_OpDefinitionBuilderAddInput(op, "inputs: Tin");
  // The shape of each output, the number of items, and then the sizes.
  TF_OpDefinitionBuilderAddInput(op, "integers: Tintegers");
  TF_OpDefinitionBuilderAddOutput(op, "outputs: Tout");
  for (const char* attribute :
       {"Tin: list(type) >= 0", "Tintegers: list({int32, int64})", "Tout: list(type)",
        "num_sizes: int >= 0", "entry: string", "source: string"}) {
    TF_OpDefinitionBuilderAddAttr(op, attribute);
  }
  TF_OpDefinitionBuilderSetShapeInferenceFunction(op, TF_ShapeInferenceContextSetUnknownShape);
  const Status status;
  TF_RegisterOpDefinition(op, status.get());
  status.ThrowIfError();
}

}  // namespace tf_opencl::plugin
