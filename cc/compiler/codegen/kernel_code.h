// One kernel's source and arguments, before memory has been planned.

#ifndef TF_OPENCL_CC_COMPILER_CODEGEN_KERNEL_CODE_H_
#define TF_OPENCL_CC_COMPILER_CODEGEN_KERNEL_CODE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "cc/compiler/group.h"
#include "cc/runtime/program_cache.h"

namespace tf_opencl::compiler {

struct KernelCode {
  struct Tensor {
    Home home;
    int64_t bytes;
    bool written;
  };
  // A scalar from the host that is copied into `params` for each run.
  struct HostScalar {
    int slot;
    int position;
    int bytes;
  };

  // All of the program but its __kernel function. Shapes show only in `params`, as a rule.
  runtime::ProgramSource body;
  std::vector<Tensor> tensors;
  // The bytes of the struct Params. It opens with a 64-bit offset for each tensor.
  std::string params;
  std::vector<HostScalar> host_scalars;
  int64_t groups = 0;
  int group_size = 1;
  // Whether kernels with the same body may share a launch.
  bool batchable = true;
};

// The program that takes a slab for each tensor, and then the Params.
runtime::ProgramSource DirectProgram(const KernelCode& code);
// The program of kernels/batch.cl, which takes this many slabs.
runtime::ProgramSource BatchProgram(const KernelCode& code);
constexpr int kBatchSlabs = 16;

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_COMPILER_CODEGEN_KERNEL_CODE_H_
