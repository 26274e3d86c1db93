#include "cc/compiler/compile.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "cc/base/error.h"
#include "cc/base/strings.h"
#include "cc/codegen/kernels.h"
#include "cc/compiler/repetition.h"
#include "cc/ir/graph.h"
#include "cc/schedule/duration.h"
#include "cc/schedule/fusion.h"
#include "cc/schedule/product/tiling.h"
#include "cc/schedule/stream/formula.h"

namespace tf_opencl::compiler {
namespace {

using Kernels = std::vector<std::optional<KernelCode>>;

size_t IdOf(const KernelCode& code) { return std::hash<std::string>()(code.body.text); }

KernelCode Generate(const FusedGraph& graph, const Group& group, const Target& target) {
  KernelWriter kernel(graph, group, target);
  if (group.HeadAs<ir::RoutineNode>()) return WriteRoutineKernel(kernel);
  if (group.HeadAs<ir::ChainNode>()) return WriteChainKernel(kernel);
  if (group.HeadAs<ir::LoopNode>()) return WriteLoopKernel(kernel);
  if (group.HeadAs<ir::StreamNode>()) return WriteStreamKernel(kernel);
  if (group.HeadAs<ir::ProductNode>()) return WriteProductKernel(kernel);
  if (group.HeadAs<ir::ConvolutionNode>()) return WriteStencilKernel(kernel);
  return group.head ? WriteReduceKernel(kernel) : WriteMapKernel(kernel);
}

std::optional<KernelCode> WriteKernel(const FusedGraph& graph, const Group& group,
                                      const Target& target) {
  const auto* routine = group.HeadAs<ir::RoutineNode>();
  if (routine ? routine->items == 0 : group.stored.empty()) return std::nullopt;
  KernelCode code = Generate(graph, group, target);
  while (!target.group_limits.empty() && target.group_limits.count(IdOf(code))) {
    const int limit = target.group_limits.at(IdOf(code));
    code = Generate(graph, group, target.Narrowed(limit));
    Ensure(code.group_size <= limit, "the driver allows the kernel ", code.body.entry, " only ",
           limit, " work-items in a group");
  }
  return code;
}

bool FitsArguments(const KernelCode& code, int jobs, const Target& target) {
  const int64_t slabs = code.tensors.size() + (jobs > 1 ? kCommonSlabsOfBundle : kCommonSlabs);
  const int64_t bytes = 8 * (slabs + 1) + jobs * (code.params.size() + (jobs > 1 ? 8 : 0));
  return bytes <= target.chip.max_parameter_size;
}

size_t MostInBundle(const KernelCode& code, const Target& target) {
  return code.may_bundle && FitsArguments(code, kMostBundledJobs, target) ? kMostBundledJobs : 1;
}

Footprints FootprintsOf(const Kernels& kernels, const Target& target) {
  Footprints footprints;
  std::unordered_map<std::string_view, int> bodies;
  for (const std::optional<KernelCode>& code : kernels) {
    std::optional<Footprint>& footprint = footprints.emplace_back();
    if (!code) continue;
    const int body = bodies.try_emplace(code->body.text, bodies.size()).first->second;
    const bool takes_table = code->batchable && !target.is_repeated;
    footprint = {code->tensors, body, takes_table ? kMaxBatch : MostInBundle(*code, target)};
  }
  return footprints;
}

void CheckTypes(const ir::Computation& computation, const Chip& chip) {
  if (chip.has_fp64) return;
  for (const ir::Node* node : ir::Ancestors(computation.Roots())) {
    if (ir::NeedsFp64(node->dtype)) Fail(Code::kUnimplemented, chip.name, kLacksType, node->dtype);
  }
}

std::string Label(const FusedGraph& graph, const Batch& batch) {
  const Group& group = graph.groups[batch[0]];
  const std::string& name =
      ir::Graph::Current().OpName((group.head ? group.head : group.members.back())->origin);
  return batch.size() == 1 ? name : StrCat(name, " and ", batch.size() - 1, " more");
}

std::string DescribeSizes(const Group& group) {
  const auto* stream = group.HeadAs<ir::StreamNode>();
  if (const auto* p = stream ? ProductsOf(stream->formula)[0]->As<ir::ProductNode>()
                             : group.HeadAs<ir::ProductNode>()) {
    return StrCat("batch ", p->batch, " m ", p->m, " n ", p->n, " k ", p->k, " parts ", p->parts);
  }
  if (const auto* c = group.HeadAs<ir::ConvolutionNode>()) {
    return StrCat("image ", c->image(), " filter ", c->filter(), " output ", c->output());
  }
  if (const auto* r = group.HeadAs<ir::ReduceNode>()) {
    return StrCat(ir::Dims{r->outer, r->length, r->inner}, " parts ", r->parts);
  }
  if (const auto* chain = group.HeadAs<ir::ChainNode>()) {
    return StrCat("batch ", chain->batch, " own ", chain->own_size(), " passing ",
                  chain->passing_size());
  }
  if (const auto* loop = group.HeadAs<ir::LoopNode>())
    return StrCat("steps ", loop->steps, " rows ", loop->rows);
  return group.head ? "" : StrCat(group.size, " elements");
}

// All but its source.
Program::Launch LaunchOf(const FusedGraph& graph, const Kernels& kernels, const Batch& batch,
                         const Locations& locations, const Target& target) {
  Program::Launch launch{};
  launch.piece = INT64_MAX;
  int64_t bytes[2] = {};
  for (int id : batch) {
    const KernelCode& code = *kernels[id];
    Job& job = launch.jobs.emplace_back(Job{{}, code.params, code.host_scalars, code.groups});
    int64_t moved = 0;
    for (const TensorUse& tensor : code.tensors) {
      const Location base = locations.at(tensor.home.node);
      job.tensors.push_back({base.binding, base.offset + tensor.home.offset});
      bytes[tensor.written] += tensor.bytes;
      moved += tensor.bytes;
    }
    launch.piece =
        std::min(launch.piece, GroupsInPiece(graph, graph.groups[id], code.groups, moved, target));
  }
  const KernelCode& first = *kernels[batch[0]];
  // The other kinds of kernel have no registers to spare for picking a slab.
  const Group& group = graph.groups[batch[0]];
  const bool has_common_slabs =
      target.family->pays_for_buffers && first.tensors.size() > kCommonSlabs &&
      (!group.head || group.HeadAs<ir::ReduceNode>() || group.HeadAs<ir::StreamNode>() ||
       group.HeadAs<ir::RoutineNode>() || group.HeadAs<ir::ConcatNode>());
  launch.common_slabs = batch.size() > 1   ? kCommonSlabsOfBundle
                        : has_common_slabs ? kCommonSlabs
                                           : 0;
  launch.kernel_id = IdOf(first);
  launch.group_size = first.group_size;
  launch.uses_table =
      batch.size() > MostInBundle(first, target) || !FitsArguments(first, 1, target);
  launch.label = Label(graph, batch);
  launch.work = StrCat(DescribeSizes(group), ", reads ", bytes[0], ", writes ", bytes[1]);
  return launch;
}

// By the body, whether there is a table, and the text of a bundle.
using SourceNumbers = std::map<std::tuple<int, bool, std::string>, int>;

// The number of the launch's source, which is added to `sources` if it is new.
int SourceOf(const Program::Launch& launch, const Batch& batch, const Kernels& kernels,
             const Footprints& footprints, SourceNumbers& numbers,
             std::vector<ProgramSource>& sources) {
  std::vector<const KernelCode*> jobs;
  for (int id : batch) jobs.push_back(&*kernels[id]);
  const auto write = [&] {
    return launch.uses_table ? BatchProgram(*jobs[0]) : DirectProgram(jobs, launch.common_slabs);
  };
  const bool is_bundle = !launch.uses_table && jobs.size() > 1;
  const auto [entry, is_new] = numbers.try_emplace(
      {footprints[batch[0]]->body, launch.uses_table, is_bundle ? write().text : ""},
      sources.size());
  if (is_new) sources.push_back(write());
  return entry->second;
}

}  // namespace

Program Compile(const ir::Computation& computation, int num_inputs, const Target& target,
                const Observer& observer) {
  CheckTypes(computation, target.chip);
  const ir::Computation lowered = WithOwnRoots(RunPasses(computation, target, observer));
  const FusedGraph graph = Fuse(lowered, target);
  Kernels kernels;
  std::map<int, std::shared_ptr<const Repetition>> repetitions;
  for (const Group& group : graph.groups) {
    if (IsRepeated(group)) {
      const int id = kernels.size();
      KernelCode& code = kernels.emplace_back().emplace(KernelCode());
      repetitions[id] = CompileRepetition(graph, group, target, observer, code);
    } else {
      kernels.push_back(WriteKernel(graph, group, target));
    }
  }
  const Footprints footprints = FootprintsOf(kernels, target);
  const std::vector<Batch> batches = Order(graph.groups, footprints);

  Program program;
  program.options = StandardBuildOptions(target.chip.has_exact_division);
  ir::Nodes outputs;
  for (const ir::Node* output : lowered.outputs) outputs.push_back(graph.HomeOf(output).node);
  const Locations locations =
      LayOutMemory(footprints, batches, num_inputs, outputs, target, program.memory);
  SourceNumbers numbers;
  for (const Batch& batch : batches) {
    Program::Launch& launch =
        program.launches.emplace_back(LaunchOf(graph, kernels, batch, locations, target));
    if ((launch.repetition = repetitions[batch[0]])) continue;
    launch.source = SourceOf(launch, batch, kernels, footprints, numbers, program.sources);
  }
  return program;
}

Target ExampleTarget(const Family& family) {
  Target target(family, family.example);
  target.subgroups = NominalSubgroups(family.name, family.lanes);
  for (const Form* form : family.matrix_forms) {
    for (const auto& [dtype, instruction] : form->unit->instructions) {
      if (form->block()) {
        target.proven_local_bytes[{form, dtype}] = target.chip.local_memory;
      } else if (const auto largest = LargestTiling(*form, dtype, family.core_local_memory)) {
        target.proven_local_bytes[{form, dtype}] = largest->LocalBytes(dtype);
      }
    }
  }
  return target;
}

}  // namespace tf_opencl::compiler
