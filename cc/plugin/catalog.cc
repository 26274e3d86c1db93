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
  for (const runtime::Device* device : runtime::Devices()) {
    if (!device->info().has_fp64)
      return ops::kAllTypes - ir::DType::kFloat64 - ir::DType::kComplex128;
  }
  return ops::kAllTypes;
}

}  // namespace tf_opencl::plugin
