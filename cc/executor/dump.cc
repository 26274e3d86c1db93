#include "cc/executor/dump.h"

#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>

#include "cc/base/settings.h"
#include "cc/ir/text.h"

namespace tf_opencl::executor {
namespace {

void Save(const std::string& path, const std::string& text, std::ios::openmode mode) {
  std::ofstream file(path, mode);
  if (!(file << text << std::flush))
    Fail(Code::kFailedPrecondition, "can't write ", path, ", which TF_OPENCL_DUMP asks for");
}

std::string AsComments(const std::string& mark, const std::vector<std::string>& lines) {
  return StrCat(mark, StrJoin(lines, "\n" + mark), "\n");
}

}  // namespace

Dump::Dump(const graph::Subgraph& subgraph, const std::vector<Argument>& arguments) {
  heading_.push_back(subgraph.is_cluster ? "Cluster " + subgraph.name : "A single op");
  for (size_t i = 0; i < arguments.size(); ++i) {
    heading_.push_back(StrCat("Input ", i, ": ", arguments[i].dtype, arguments[i].shape));
  }
  for (const graph::Subgraph::Step& step : subgraph.steps) {
    std::vector<std::string> inputs;
    for (const graph::Edge& edge : step.node.inputs) inputs.push_back(edge.Text());
    heading_.push_back(
        StrCat("Op ", step.node.name, " = ", step.node.op, "(", StrJoin(inputs, ", "), ")"));
  }

  static std::atomic<int> count = 0;
  const std::filesystem::path folder = GetSettings().dump_dir;
  std::error_code shown_on_saving;
  std::filesystem::create_directories(folder, shown_on_saving);
  path_ = folder / StrCat(subgraph.is_cluster ? "cluster_" : "op_", getpid(), "_", count++);
}

compiler::Observer Dump::NewObserver() {
  const std::string path = path_ + ".ir";
  Save(path, AsComments("# ", heading_), std::ios::trunc);
  return [path, last = std::string()](std::string_view stage, const ir::Computation& now) mutable {
    const std::string text = ir::Print(now);
    Save(path, StrCat("\n# After ", stage, text == last ? ": no change\n" : "\n" + text),
         std::ios::app);
    last = text;
  };
}

void Dump::Write(const compiler::Program& program) const {
  Save(path_ + ".cl", AsComments("// ", heading_) + List(program), std::ios::trunc);
}

}  // namespace tf_opencl::executor
