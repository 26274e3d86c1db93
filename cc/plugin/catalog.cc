#include "cc/plugin/catalog.h"

#include "cc/plugin/handles.h"
#include "cc/runtime/device.h"
#include "tensorflow/c/c_api.h"

namespace tf_opencl::plugin {

const graph::OpDefs& OpDefinitions() {
  // Never destroyed: TensorFlow's threads may still make kernels while the process exits.
  static const auto* definitions = new graph::OpDefs(Contents(*BufferHandle(TF_GetAllOpList())));
  return *definitions;
}

ops::TypeSet AvailableTypes() {
  const std::vector<runtime::Device*>& devices = runtime::Devices();
  return devices.empty() || devices[0]->info().has_fp64 ? ops::kAllTypes : TypesWithoutDoubles();
}

ops::TypeSet TypesWithoutDoubles() {
  return ops::kAllTypes - ir::DType::kFloat64 - ir::DType::kComplex128;
}

}  // namespace tf_opencl::plugin
