#include "cc/plugin/own_ops.h"

#include <initializer_list>

#include "cc/plugin/status.h"
#include "tensorflow/c/ops.h"

namespace tf_opencl::plugin {
namespace {

using Texts = std::initializer_list<const char*>;

void Define(const char* name, Texts inputs, const char* output, Texts attributes) {
  TF_OpDefinitionBuilder* op = TF_NewOpDefinitionBuilder(name);
  for (const char* input : inputs) TF_OpDefinitionBuilderAddInput(op, input);
  TF_OpDefinitionBuilderAddOutput(op, output);
  for (const char* attribute : attributes) TF_OpDefinitionBuilderAddAttr(op, attribute);
  TF_OpDefinitionBuilderSetShapeInferenceFunction(op, TF_ShapeInferenceContextSetUnknownShape);
  const Status status;
  TF_RegisterOpDefinition(op, status.get());
  status.ThrowIfError();
}

}  // namespace

void DefineOwnOps() {
  // The integers are the shape of each output, the number of items, and then the sizes.
  Define("OpenclRoutine", {"inputs: Tin", "integers: Tintegers"}, "outputs: Tout",
         {"Tin: list(type) >= 0", "Tintegers: list({int32, int64})", "Tout: list(type)",
          "num_sizes: int >= 0", "entry: string", "source: string"});
  Define("OpenclBooleanMask", {"tensor: T", "mask: bool"}, "output: T", {"T: type"});
  Define("OpenclRepeat", {"input: T", "counts: Tcounts"}, "output: T",
         {"T: type", "Tcounts: {int32, int64}", "axis: int"});
  Define("OpenclSearchSorted", {"sorted: T", "values: T"}, "output: int32",
         {"T: type", "side: {'left', 'right'}"});
}

}  // namespace tf_opencl::plugin
