#include "cc/plugin/static_ranks.h"

#include <memory>
#include <vector>

#include "cc/graph/wire.h"
#include "cc/plugin/handles.h"
#include "cc/plugin/status.h"

namespace tf_opencl::plugin {
namespace {

std::optional<int> RankIn(TF_GraphProperties* properties, const graph::Edge& tensor) {
  // Fields of OpInfo.TensorProperties and of TensorShapeProto.
  constexpr int kShape = 2, kDimension = 2, kUnknownRank = 3;
  const Status status;
  int count = 0;
  TF_GetOutputPropertiesListSize(properties, tensor.node.c_str(), &count, status.get());
  if (!status.ok() || tensor.output >= count) return std::nullopt;
  std::vector<BufferHandle> owners;
  std::vector<TF_Buffer*> outputs;
  for (int i = 0; i < count; ++i) outputs.push_back(owners.emplace_back(TF_NewBuffer()).get());
  TF_GetOutputPropertiesList(properties, tensor.node.c_str(), outputs.data(), count, status.get());
  if (!status.ok()) return std::nullopt;
  const graph::Message shape(graph::Message(Contents(*outputs[tensor.output])).Bytes(kShape));
  if (shape.Number(kUnknownRank)) return std::nullopt;
  return shape.Strings(kDimension).size();
}

}  // namespace

graph::RankOf StaticRanks(const TF_GrapplerItem* item) {
  return [item, properties = std::shared_ptr<TF_GraphProperties>(),
          is_inferred = false](const graph::Edge& tensor) mutable {
    if (!properties) {
      properties.reset(TF_NewGraphProperties(item), TF_DeleteGraphProperties);
      const Status status;
      TF_InferStatically(properties.get(), /*assume_valid_feeds=*/false,
                         /*aggressive_shape_inference=*/false,
                         /*include_input_tensor_values=*/false,
                         /*include_output_tensor_values=*/false, status.get());
      is_inferred = status.ok();
    }
    return is_inferred ? RankIn(properties.get(), tensor) : std::nullopt;
  };
}

}  // namespace tf_opencl::plugin
