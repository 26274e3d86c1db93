#include "cc/plugin/cluster_op.h"

#include "cc/graph/stepping.h"
#include "cc/plugin/kernel_adapter.h"
#include "cc/plugin/loop_kernel.h"
#include "cc/plugin/status.h"
#include "tensorflow/c/ops.h"

namespace tf_opencl::plugin {
namespace {

void Define(const char* op, std::initializer_list<const char*> bodies) {
  TF_OpDefinitionBuilder* builder = TF_NewOpDefinitionBuilder(op);
  const auto add_lists = [&](const auto& attributes, auto add_argument) {
    for (const std::string attribute : attributes) {
      // The list "device" has the types "Tdevice".
      add_argument(builder, StrCat(attribute.substr(1), ": ", attribute).c_str());
      TF_OpDefinitionBuilderAddAttr(builder, StrCat(attribute, ": list(type) >= 0").c_str());
    }
  };
  add_lists(graph::kClusterInputTypes, TF_OpDefinitionBuilderAddInput);
  add_lists(graph::kClusterOutputTypes, TF_OpDefinitionBuilderAddOutput);
  for (const char* body : bodies)
    TF_OpDefinitionBuilderAddAttr(builder, StrCat(body, ": string").c_str());
  TF_OpDefinitionBuilderSetIsStateful(builder, true);
  TF_OpDefinitionBuilderSetShapeInferenceFunction(builder, TF_ShapeInferenceContextSetUnknownShape);
  const Status status;
  TF_RegisterOpDefinition(builder, status.get());
  status.ThrowIfError();
}

}  // namespace

void RegisterClusterOp() {
  const graph::KernelDef kernel{{}, {"host", "variables", "host_results"}};
  Define(graph::kClusterOp, {graph::kBodyAttribute});
  RegisterCompiledKernel(graph::kClusterOp, kernel);
  Define(graph::kLoopOp, {graph::kConditionAttribute, graph::kBodyAttribute});
  RegisterLoopKernel(kernel);
}

}  // namespace tf_opencl::plugin
