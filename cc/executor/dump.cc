#include "cc/executor/dump.h"

#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>

#include "cc/base/settings.h"

namespace tf_opencl::executor {

void Dump(const graph::Subgraph& subgraph, const std::vector<Argument>& arguments,
          const std::string& listing) {
  std::string text = StrCat("// Cluster ", subgraph.name, "\n");
  for (size_t i = 0; i < arguments.size(); ++i) {
    StrAppend(text, "// Input ", i, ": ", arguments[i].dtype, arguments[i].shape, "\n");
  }
  for (const graph::Subgraph::Step& step : subgraph.steps) {
    std::vector<std::string> inputs;
    for (const graph::Edge& edge : step.node.inputs) inputs.push_back(edge.Text());
    StrAppend(text, "// Op ", step.node.name, " = ", step.node.op, "(", StrJoin(inputs, ", "),
              ")\n");
  }

  static std::atomic<int> count = 0;
  const std::filesystem::path folder = GetSettings().dump_dir;
  std::error_code shown_below;
  std::filesystem::create_directories(folder, shown_below);
  const std::filesystem::path path = folder / StrCat("cluster_", getpid(), "_", count++, ".cl");
  std::ofstream file(path);
  file << text << listing << std::flush;
  if (!file)
    Fail(Code::kFailedPrecondition, "can't write ", path.string(),
         ", which TF_OPENCL_DUMP asks for");
}

}  // namespace tf_opencl::executor
