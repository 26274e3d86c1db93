// Switches of the graph pass, and the driver's compiler.

#include <string>

#include "cc/graph/suspension.h"
#include "cc/python/bindings.h"

namespace tf_opencl::python {
namespace {

void BuildProgram(int index, const std::string& text, const std::string& entry) {
  runtime::ProgramSource source;
  source.text = text;
  source.entry = entry;
  DeviceAt(index).programs().Build({source});
}

TF_OPENCL_BINDINGS(module) {
  module.def("suspend_clustering", graph::SuspendClustering);
  module.def("build_program", BuildProgram, WithoutGil());
}

}  // namespace
}  // namespace tf_opencl::python
