// How each file of this folder adds its functions to the module tf_opencl._native.

#ifndef TF_OPENCL_CC_PYTHON_BINDINGS_H_
#define TF_OPENCL_CC_PYTHON_BINDINGS_H_

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "cc/runtime/device.h"

namespace tf_opencl::python {

namespace py = pybind11;

// For a function that may wait for a driver.
using WithoutGil = py::call_guard<py::gil_scoped_release>;

bool AddBinder(void (*bind)(py::module_&));

// The device at `index` of runtime::Devices(). Throws if there is none.
runtime::Device& DeviceAt(int index);

// Opens the block in which a file binds its functions. Declare them in tf_opencl/_native.pyi too.
//
//   TF_OPENCL_BINDINGS(module) { module.def("synchronize", Synchronize, WithoutGil()); }
#define TF_OPENCL_BINDINGS(module)                             \
  static void Bind(py::module_&);                              \
  [[maybe_unused]] static const bool kBound = AddBinder(Bind); \
  static void Bind(py::module_& module)

}  // namespace tf_opencl::python

#endif  // TF_OPENCL_CC_PYTHON_BINDINGS_H_
