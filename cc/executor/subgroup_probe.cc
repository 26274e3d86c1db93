#include "cc/executor/subgroup_probe.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include "cc/base/error.h"
#include "cc/executor/plan.h"
#include "cc/executor/probes.h"
#include "cc/ir/graph.h"
#include "cc/ir/routine.h"

namespace tf_opencl::executor {
namespace {

using compiler::Subgroups;
using compiler::Target;

bool ShufflesRightly(runtime::Device& device, const Target& target) {
  const int size = target.subgroups.size, group_size = target.group_size;
  ir::Graph graph;
  const ir::Graph::Scope scope(graph);
  graph.BeginOp("probe of the subgroups");
  ir::Routine routine;
  routine.file = "routines/probe_subgroups";
  routine.entry = "probe_subgroups";
  routine.outputs = {{ir::DType::kUint32, {size, group_size}}};
  routine.items = 1;
  routine.cooperative = true;
  routine.lanes = group_size;
  ir::Computation computation;
  computation.outputs = {ir::Run(routine)[0].node()};

  std::vector<int32_t> sources(size * group_size);
  const runtime::Allocation output(device.memory(), 4 * sources.size());
  Plan(device, computation, 0, target).Run({{output.buffer()}});
  device.queue().Download(sources.data(), output.buffer(), 4 * sources.size());
  for (int distance = 0; distance < size; ++distance) {
    for (int id = 0; id < group_size; ++id) {
      if (sources[distance * group_size + id] != id - id % size + (id + size - distance) % size)
        return false;
    }
  }
  return true;
}

Subgroups Probe(runtime::Device& device, Target target) {
  constexpr int kLeastSize = 4;
  const std::string extensions = StrCat(" ", device.info().extensions, " ");
  for (const compiler::SubgroupDialect& dialect : compiler::SubgroupDialects()) {
    if (extensions.find(StrCat(" ", dialect.extension, " ")) == std::string::npos) continue;
    const int largest = std::min({target.family->lanes, dialect.largest_size, target.group_size});
    for (int size = largest; size >= kLeastSize; size /= 2) {
      target.subgroups = {&dialect, size};
      if (Succeeds([&] { return ShufflesRightly(device, target); }))
        return {&dialect, size, TakesEdits(device, "streams", dialect.stream_edits)};
    }
  }
  return {};
}

}  // namespace

Subgroups ProvenSubgroups(runtime::Device& device, const Target& target) {
  static auto& mutex = *new std::mutex;
  static auto& proven = *new std::map<runtime::Device*, Subgroups>;
  const std::lock_guard lock(mutex);
  if (const auto known = proven.find(&device); known != proven.end()) return known->second;
  const Subgroups subgroups = Probe(device, target);
  return proven[&device] = subgroups;
}

}  // namespace tf_opencl::executor
