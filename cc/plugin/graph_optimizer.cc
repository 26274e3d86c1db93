// TF_InitGraph: the pass that TensorFlow runs on each placed graph, after its own.

#include <cstdlib>
#include <cstring>
#include <vector>

#include "cc/base/settings.h"
#include "cc/graph/clustering.h"
#include "cc/graph/exporting.h"
#include "cc/plugin/catalog.h"
#include "cc/plugin/doubles.h"
#include "cc/plugin/handles.h"
#include "cc/plugin/static_ranks.h"
#include "cc/plugin/status.h"
#include "cc/plugin/stream_executor.h"
#include "tensorflow/c/experimental/grappler/grappler.h"

namespace tf_opencl::plugin {
namespace {

std::set<std::string> PreservedNodes(const TF_GrapplerItem* item) {
  const Status status;
  int count = 0;
  size_t bytes = 0;
  TF_GetNodesToPreserveListSize(item, &count, &bytes, status.get());
  status.ThrowIfError();
  std::vector<char*> starts(count);
  std::vector<size_t> lengths(count);
  std::string storage(bytes, '\0');
  TF_GetNodesToPreserveList(item, starts.data(), lengths.data(), count, storage.data(), bytes,
                            status.get());
  status.ThrowIfError();
  std::set<std::string> names;
  for (int i = 0; i < count; ++i) names.emplace(starts[i], lengths[i]);
  return names;
}

// A plug-in's device has no XLA, so a call that insists on it would fail.
void WaiveXla(graph::GraphDef& graph) {
  for (graph::NodeDef& node : graph.nodes) {
    if (node.device.find(kDeviceType) != std::string::npos)
      node.attributes.erase("_XlaMustCompile");
  }
}

std::string Optimized(std::string_view bytes, const TF_GrapplerItem* item) {
  if (graph::IsExporting()) return std::string(bytes);
  graph::GraphDef graph = graph::GraphDef::Parse(bytes);
  WaiveXla(graph);
  // A check waits for the device at each op, which would undo a cluster anyway.
  if (!GetSettings().fusion || GetSettings().checks) return graph.Encode();
  const graph::ClusterOptions options{OpDefinitions(), kDeviceType, TypesForClusters(graph),
                                      PreservedNodes(item)};
  graph::PadUniques(graph, options, StaticRanks(item));
  return graph::Cluster(graph, options).Encode();
}

// If this fails, TensorFlow logs the error and runs the graph as it was.
void Optimize(void*, const TF_Buffer* input, const TF_GrapplerItem* item, TF_Buffer* output,
              TF_Status* status) {
  Guard(status, [&] {
    const std::string bytes = Optimized(Contents(*input), item);
    char* copy = new char[bytes.size()];
    std::memcpy(copy, bytes.data(), bytes.size());
    *output = {copy, bytes.size(), [](void* data, size_t) { delete[] static_cast<char*>(data); }};
  });
}

}  // namespace
}  // namespace tf_opencl::plugin

void TF_InitGraph(TP_OptimizerRegistrationParams* params, TF_Status*) {
  params->struct_size = TP_OPTIMIZER_REGISTRATION_PARAMS_STRUCT_SIZE;
  params->device_type = tf_opencl::plugin::kDeviceType;
  params->optimizer->struct_size = TP_OPTIMIZER_STRUCT_SIZE;
  params->optimizer->optimize_func = tf_opencl::plugin::Optimize;
  TP_OptimizerConfigs& configs = *params->optimizer_configs;
  configs.struct_size = TP_OPTIMIZER_CONFIGS_STRUCT_SIZE;
  // The first brings in private fused ops; the second, on a small device, reference variables.
  configs.remapping = TF_TriState_Off;
  configs.memory_optimization = TF_TriState_Off;
  // This one serves only CUDA, but takes its time to find that out.
  configs.layout_optimizer = TF_TriState_Off;
}
