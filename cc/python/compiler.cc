// Switches of the graph pass, targets, and the driver's compiler.

#include <map>
#include <string>
#include <vector>

#include "cc/executor/targets.h"
#include "cc/executor/unknown_gpu.h"
#include "cc/graph/exporting.h"
#include "cc/python/bindings.h"

namespace tf_opencl::python {
namespace {

void BuildProgram(int index, const std::string& text, const std::string& entry) {
  ProgramSource source;
  source.text = text;
  source.entry = entry;
  DeviceAt(index).programs().Build({source});
}

void ExpectBuilds(int index, const std::string& work) {
  DeviceAt(index).programs().ExpectMany(work);
}

void ProbeMatrixUnits(int index, const std::string& dtype) {
  if (const auto type = ir::DTypeNamed(dtype)) executor::ProbeAhead(DeviceAt(index), *type);
}

std::vector<std::string_view> Targets() {
  std::vector<std::string_view> names;
  for (const compiler::Family& family : compiler::Families()) names.push_back(family.name);
  return names;
}

std::string_view TargetOf(int index) {
  return executor::UnprobedTarget(DeviceAt(index), /*allow_tf32=*/false).family->name;
}

// As large computations get them, so an unknown GPU is measured first.
std::map<std::string, double> TargetNumbers(int index) {
  compiler::Target target = executor::UnprobedTarget(DeviceAt(index), /*allow_tf32=*/false);
  executor::FillInUnknownGpu(DeviceAt(index), target);
  const compiler::Family& family = *target.family;
  return {{"cores", target.chip.cores},
          {"registers", family.registers},
          {"group_local_memory", target.chip.local_memory},
          {"core_local_memory", family.core_local_memory},
          {"matrix_forms", family.matrix_forms.size()},
          {"storage_cost", family.costs.storage},
          {"launch_cost", family.costs.launch},
          {"least_multiplications", family.stamina.multiplications},
          {"least_bytes", family.stamina.bytes}};
}

TF_OPENCL_BINDINGS(module) {
  module.def("suspend_clustering", graph::MarkExport);
  module.def("expect_builds", ExpectBuilds, WithoutGil());
  module.def("probe_matrix_units", ProbeMatrixUnits, WithoutGil());
  module.def("targets", Targets);
  module.def("target_of", TargetOf, WithoutGil());
  module.def("target_numbers", TargetNumbers, WithoutGil());
  module.def("build_program", BuildProgram, WithoutGil());
}

}  // namespace
}  // namespace tf_opencl::python
