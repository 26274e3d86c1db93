// Finds out by trying whether a device has matrix units that we can use.

#ifndef TF_OPENCL_CC_EXECUTOR_PROBES_H_
#define TF_OPENCL_CC_EXECUTOR_PROBES_H_

#include <cstdint>
#include <functional>

#include "cc/runtime/device.h"
#include "cc/target/target.h"

namespace tf_opencl::executor {

// An error counts as false. Running out of memory says nothing about the device, so it is passed
// on.
bool Succeeds(const std::function<bool()>& attempt);

// The most local memory with which the form has built on this device and has given exact products
// of `dtype`; zero if it hasn't. The first call for each form and type waits for the device.
int64_t ProvenLocalBytes(runtime::Device& device, const compiler::Target& target,
                         const compiler::Form& form, ir::DType dtype);

// Whether the code of a form without blocks may be given to the device's compiler at all.
bool MayTry(runtime::Device& device, const compiler::Form& form);

}  // namespace tf_opencl::executor

#endif  // TF_OPENCL_CC_EXECUTOR_PROBES_H_
