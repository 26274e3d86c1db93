// Finds out by trying whether a device has matrix units that we can use.

#ifndef TF_OPENCL_CC_COMPILER_PRODUCT_PROBE_H_
#define TF_OPENCL_CC_COMPILER_PRODUCT_PROBE_H_

#include <cstdint>

#include "cc/compiler/product/tiling.h"
#include "cc/runtime/device.h"

namespace tf_opencl::compiler {

// Whether the driver's binaries are PTX, for a chip that the form might run on.
bool EmitsPtx(runtime::Device& device, Form form);

// The most local memory with which the form has built on this device and has given exact products
// of `dtype`; zero if it hasn't. The first call for each form and type waits for the device.
int64_t ProvenLocalBytes(runtime::Device& device, Form form, ir::DType dtype);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_COMPILER_PRODUCT_PROBE_H_
