// The op registry.

#include "cc/ops/registry.h"
#include "cc/python/bindings.h"

namespace tf_opencl::python {
namespace {

using ops::OpSpec;

TF_OPENCL_BINDINGS(module) {
  py::class_<OpSpec>(module, "OpSpec")
      .def_readonly("name", &OpSpec::name)
      .def_readonly("host_arguments", &OpSpec::host_arguments)
      .def_readonly("reads_device", &OpSpec::reads_device)
      .def_readonly("stateful", &OpSpec::stateful)
      .def_readonly("in_clusters_only", &OpSpec::in_clusters_only);
  module.def("ops", ops::AllOps, py::return_value_policy::reference);
}

}  // namespace
}  // namespace tf_opencl::python
