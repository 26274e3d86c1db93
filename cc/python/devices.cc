// Devices, their counters and their memory.

#include <vector>

#include "cc/base/error.h"
#include "cc/python/bindings.h"
#include "cc/runtime/memory_limit.h"

namespace tf_opencl::python {

runtime::Device& DeviceAt(int index) {
  const auto& devices = runtime::Devices();
  const int count = static_cast<int>(devices.size());
  Require(index >= 0 && index < count, "there is no OpenCL device ", index, "; found ", count);
  return *devices[index];
}

namespace {

using pybind11::literals::operator""_a;
using runtime::DeviceInfo;

std::vector<DeviceInfo> Devices() {
  std::vector<DeviceInfo> infos;
  for (const runtime::Device* device : runtime::Devices()) infos.push_back(device->info());
  return infos;
}

py::dict Counters(int index) {
  const runtime::Counters counters = DeviceAt(index).counters();
  return py::dict("launches"_a = counters.launches, "uploaded_bytes"_a = counters.uploaded_bytes,
                  "downloaded_bytes"_a = counters.downloaded_bytes,
                  "programs_compiled"_a = counters.programs_compiled,
                  "programs_from_helpers"_a = counters.programs_from_helpers,
                  "programs_loaded"_a = counters.programs_loaded, "plans"_a = counters.plans,
                  "waits"_a = counters.waits);
}

py::dict MemoryStats(int index) {
  const runtime::MemoryStats stats = DeviceAt(index).memory().stats();
  return py::dict("allocations"_a = stats.allocations, "bytes_in_use"_a = stats.bytes_in_use,
                  "peak_bytes_in_use"_a = stats.peak_bytes_in_use,
                  "largest_allocation"_a = stats.largest_allocation,
                  "bytes_reserved"_a = stats.bytes_reserved, "bytes_limit"_a = stats.bytes_limit);
}

void ResetPeakMemory(int index) { DeviceAt(index).memory().ResetPeak(); }

void LimitMemory(int index, int64_t bytes) { runtime::LimitMemory(DeviceAt(index).info(), bytes); }

void Synchronize(int index) { DeviceAt(index).queue().Wait(); }

TF_OPENCL_BINDINGS(module) {
  py::class_<DeviceInfo>(module, "DeviceInfo")
      .def_readonly("name", &DeviceInfo::name)
      .def_readonly("vendor", &DeviceInfo::vendor)
      .def_readonly("platform", &DeviceInfo::platform)
      .def_readonly("driver_version", &DeviceInfo::driver_version)
      .def_readonly("opencl_version", &DeviceInfo::opencl_version)
      .def_readonly("extensions", &DeviceInfo::extensions)
      .def_readonly("is_gpu", &DeviceInfo::is_gpu)
      .def_readonly("is_cpu", &DeviceInfo::is_cpu)
      .def_readonly("compute_units", &DeviceInfo::compute_units)
      .def_readonly("global_memory", &DeviceInfo::global_memory)
      .def_readonly("max_allocation", &DeviceInfo::max_allocation)
      .def_readonly("local_memory", &DeviceInfo::local_memory)
      .def_readonly("max_work_group_size", &DeviceInfo::max_work_group_size)
      .def_readonly("has_fp16", &DeviceInfo::has_fp16)
      .def_readonly("has_fp64", &DeviceInfo::has_fp64)
      .def_readonly("has_subgroups", &DeviceInfo::has_subgroups);
  // By the time of C's exit handlers, a driver may be half destroyed.
  py::module_::import("atexit").attr("register")(
      py::cpp_function(runtime::DrainDevices, WithoutGil()));
  module.def("devices", Devices, WithoutGil());
  module.def("skipped_devices", runtime::SkippedDevices, WithoutGil());
  module.def("counters", Counters, "index"_a = 0);
  module.def("memory_stats", MemoryStats, "index"_a = 0);
  module.def("reset_peak_memory", ResetPeakMemory, "index"_a = 0);
  module.def("limit_memory", LimitMemory, "index"_a, "bytes"_a);
  module.def("synchronize", Synchronize, "index"_a = 0, WithoutGil());
}

}  // namespace
}  // namespace tf_opencl::python
