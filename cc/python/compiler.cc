// Switches of the graph pass, targets, and the driver's compiler.

#include <string>
#include <vector>

#include "cc/executor/targets.h"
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
  runtime::Device& device = DeviceAt(index);
  compiler::Target target = executor::UnprobedTarget(device, /*allow_tf32=*/true);
  if (const auto type = ir::DTypeNamed(dtype)) executor::AddMatrixUnits(device, *type, target);
}

std::vector<std::string_view> Targets() {
  std::vector<std::string_view> names;
  for (const compiler::Family& family : compiler::Families()) names.push_back(family.name);
  return names;
}

std::string_view TargetOf(int index) {
  return executor::UnprobedTarget(DeviceAt(index), /*allow_tf32=*/false).family->name;
}

TF_OPENCL_BINDINGS(module) {
  module.def("suspend_clustering", graph::MarkExport);
  module.def("expect_builds", ExpectBuilds, WithoutGil());
  module.def("probe_matrix_units", ProbeMatrixUnits, WithoutGil());
  module.def("targets", Targets);
  module.def("target_of", TargetOf, WithoutGil());
  module.def("build_program", BuildProgram, WithoutGil());
}

}  // namespace
}  // namespace tf_opencl::python
