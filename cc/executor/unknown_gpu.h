// Works out a row of the table of families for a GPU that has none.

#ifndef TF_OPENCL_CC_EXECUTOR_UNKNOWN_GPU_H_
#define TF_OPENCL_CC_EXECUTOR_UNKNOWN_GPU_H_

#include "cc/runtime/device.h"
#include "cc/target/target.h"

namespace tf_opencl::executor {

bool IsUnknownGpu(const runtime::Device& device, const compiler::Target& target);

// Gives an unknown GPU the matrix forms that its compiler takes and, if the target
// allows timings, numbers that were measured on it. Those are kept in the cache folder. Any other
// target stays as it is. The first call may wait for the device.
void FillInUnknownGpu(runtime::Device& device, compiler::Target& target);

}  // namespace tf_opencl::executor

#endif  // TF_OPENCL_CC_EXECUTOR_UNKNOWN_GPU_H_
