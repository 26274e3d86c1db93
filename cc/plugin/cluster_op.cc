#include "cc/plugin/cluster_op.h"

#include "cc/graph/subgraph.h"
#include "cc/plugin/kernel_adapter.h"
#include "cc/plugin/status.h"
#include "tensorflow/c/ops.h"

namespace tf_opencl::plugin {

void RegisterClusterOp() {
  TF_OpDefinitionBuilder* builder = TF_NewOpDefinitionBuilder(graph::kClusterOp);
  const auto add_lists = [&](const auto& attributes, auto add_argument) {
    for (const std::string attribute : attributes) {
      // The list "device" has the types "Tdevice".
      add_argument(builder, StrCat(attribute.substr(1), ": ", attribute).c_str());
      TF_OpDefinitionBuilderAddAttr(builder, StrCat(attribute, ": list(type) >= 0").c_str());
    }
  };
  add_lists(graph::kClusterInputTypes, TF_OpDefinitionBuilderAddInput);
  add_lists(graph::kClusterOutputTypes, TF_OpDefinitionBuilderAddOutput);
  TF_OpDefinitionBuilderAddAttr(builder, StrCat(graph::kBodyAttribute, ": string").c_str());
  TF_OpDefinitionBuilderSetIsStateful(builder, true);
  TF_OpDefinitionBuilderSetShapeInferenceFunction(builder, TF_ShapeInferenceContextSetUnknownShape);
  const Status status;
  TF_RegisterOpDefinition(builder, status.get());
  status.ThrowIfError();
  RegisterCompiledKernel(graph::kClusterOp, {{}, {"host", "variables", "host_results"}});
}

}  // namespace tf_opencl::plugin
