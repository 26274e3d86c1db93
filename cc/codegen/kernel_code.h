// One kernel's source and arguments, before memory has been planned.

#ifndef TF_OPENCL_CC_CODEGEN_KERNEL_CODE_H_
#define TF_OPENCL_CC_CODEGEN_KERNEL_CODE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "cc/base/program_source.h"
#include "cc/schedule/order.h"

namespace tf_opencl::compiler {

struct KernelCode {
  // A scalar from the host that is copied into `params` for each run.
  struct HostScalar {
    int slot;
    int position;
    int bytes;
  };

  // All of the program but its __kernel function. Shapes show only in `params`, as a rule.
  ProgramSource body;
  std::vector<TensorUse> tensors;
  // The bytes of the struct Params. It opens with a 64-bit offset for each tensor.
  std::string params;
  size_t words_at = 0;  // It ends with 32-bit words, from this byte on.
  std::vector<HostScalar> host_scalars;
  int64_t groups = 0;
  int group_size = 1;
  // Whether kernels with the same body may share a launch.
  bool batchable = true;
  // Whether a few of them should do so without a table, which costs two trips to memory.
  bool may_bundle = false;
  // Words of `params`, by number, that a bundle spells out where all its jobs agree on them.
  std::vector<size_t> sizes_to_fix;
};

// The program of kernels/direct.cl or bundle.cl. It takes a slab for each tensor, the common slabs,
// the Params or the Bundle, and the number of its first work-group.
ProgramSource DirectProgram(const std::vector<const KernelCode*>& jobs, int common_slabs);
constexpr int kCommonSlabs = 2, kCommonSlabsOfBundle = 4, kMostBundledJobs = 3;
// The program of kernels/batch.cl, which takes this many slabs.
ProgramSource BatchProgram(const KernelCode& code);
constexpr int kBatchSlabs = 16;

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_CODEGEN_KERNEL_CODE_H_
