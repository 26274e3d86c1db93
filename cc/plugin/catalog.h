// What kernel registration and clustering both go by.

#ifndef TF_OPENCL_CC_PLUGIN_CATALOG_H_
#define TF_OPENCL_CC_PLUGIN_CATALOG_H_

#include "cc/graph/op_def.h"
#include "cc/ops/registry.h"

namespace tf_opencl::plugin {

// TensorFlow's definitions of its ops.
const graph::OpDefs& OpDefinitions();

// Kernels are registered for all OpenCL devices at once, and take doubles if the first one does.
// Otherwise ops that have no device named are better left to the CPU.
ops::TypeSet AvailableTypes();
ops::TypeSet TypesWithoutDoubles();

}  // namespace tf_opencl::plugin

#endif  // TF_OPENCL_CC_PLUGIN_CATALOG_H_
