// Traces of a device's commands, for tf_opencl.profile().

#include "cc/python/bindings.h"

namespace tf_opencl::python {
namespace {

using pybind11::literals::operator""_a;
using runtime::TraceEvent;

size_t BeginTrace(int index) { return DeviceAt(index).queue().BeginTrace(); }

std::vector<TraceEvent> EndTrace(int index, size_t mark) {
  return DeviceAt(index).queue().EndTrace(mark);
}

TF_OPENCL_BINDINGS(module) {
  py::class_<TraceEvent>(module, "TraceEvent")
      .def_property_readonly(
          "is_kernel",
          [](const TraceEvent& event) { return event.kind == runtime::CommandKind::kKernel; })
      .def_readonly("name", &TraceEvent::name)
      .def_readonly("label", &TraceEvent::label)
      .def_readonly("bytes", &TraceEvent::bytes)
      .def_readonly("groups", &TraceEvent::groups)
      .def_readonly("group_size", &TraceEvent::group_size)
      .def_readonly("start_ns", &TraceEvent::start_ns)
      .def_readonly("duration_ns", &TraceEvent::duration_ns);
  module.def("begin_trace", BeginTrace, "index"_a, WithoutGil());
  module.def("end_trace", EndTrace, "index"_a, "mark"_a, WithoutGil());
}

}  // namespace
}  // namespace tf_opencl::python
