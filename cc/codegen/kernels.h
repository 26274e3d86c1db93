// The generators, one for each kind of group.

#ifndef TF_OPENCL_CC_CODEGEN_KERNELS_H_
#define TF_OPENCL_CC_CODEGEN_KERNELS_H_

#include "cc/codegen/kernel_writer.h"

namespace tf_opencl::compiler {

KernelCode WriteMapKernel(KernelWriter& kernel);
KernelCode WriteReduceKernel(KernelWriter& kernel);
KernelCode WriteProductKernel(KernelWriter& kernel);
KernelCode WriteStreamKernel(KernelWriter& kernel);
KernelCode WriteStencilKernel(KernelWriter& kernel);
KernelCode WriteChainKernel(KernelWriter& kernel);
KernelCode WriteLoopKernel(KernelWriter& kernel);
KernelCode WriteRoutineKernel(KernelWriter& kernel);

// How many neighbouring elements a work-item of this kernel should take, out of runs of `run`.
int ChooseLanes(const KernelWriter& kernel, int64_t run);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_CODEGEN_KERNELS_H_
