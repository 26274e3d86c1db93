// Finds out by trying whether a device has matrix units that we can use.

#ifndef TF_OPENCL_CC_EXECUTOR_PROBES_H_
#define TF_OPENCL_CC_EXECUTOR_PROBES_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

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

// Whether there are edits, and the device's binaries fit them. Some compilers end the process over
// foreign assembly, so a form without blocks goes only to those that take its `retargets`.
// Programs are known by their text, so other edits need another `name`.
bool TakesEdits(runtime::Device& device, const std::string& name,
                const std::vector<BinaryEdit>& edits);

}  // namespace tf_opencl::executor

#endif  // TF_OPENCL_CC_EXECUTOR_PROBES_H_
