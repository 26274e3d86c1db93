// The module tf_opencl._native, which works without TensorFlow.

#include <exception>
#include <vector>

#include "cc/base/error.h"
#include "cc/base/settings.h"
#include "cc/executor/targets.h"
#include "cc/python/bindings.h"

namespace tf_opencl::python {
namespace {

std::vector<void (*)(py::module_&)>& Binders() {
  static std::vector<void (*)(py::module_&)> binders;
  return binders;
}

void TranslateError(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const bool is_users = error.code() == Code::kInvalidArgument;
    PyErr_SetString(is_users ? PyExc_ValueError : PyExc_RuntimeError, error.what());
  }
}

}  // namespace

bool AddBinder(void (*bind)(py::module_&)) {
  Binders().push_back(bind);
  return true;
}

PYBIND11_MODULE(_native, module) {
  py::register_local_exception_translator(TranslateError);
  module.def("check_settings", [] { executor::ChosenFamily(); });
  module.def("cache_dir", [] { return GetSettings().cache_dir; });
  for (auto bind : Binders()) bind(module);
}

}  // namespace tf_opencl::python
