// What the compiler makes of a computation. It is plain data; cc/executor/plan.h runs it.

#ifndef TF_OPENCL_CC_COMPILER_PROGRAM_H_
#define TF_OPENCL_CC_COMPILER_PROGRAM_H_

#include <cstdint>
#include <string>
#include <vector>

#include "cc/base/program_source.h"
#include "cc/codegen/kernel_code.h"
#include "cc/schedule/memory_layout.h"

namespace tf_opencl::compiler {

// One kernel's arguments.
struct Job {
  std::vector<Location> tensors;
  std::string params;
  std::vector<KernelCode::HostScalar> host_scalars;
  int64_t groups;
};

struct Program {
  struct Launch {
    int source;
    size_t kernel_id;  // The same for kernels with the same body, in any program.
    int group_size;
    std::vector<Job> jobs;
    bool uses_table;    // The source is a BatchProgram. Otherwise there is one job.
    std::string label;  // The user's name for the op that stands for it.
    std::string work;   // Its sizes and the bytes that it moves, for a listing.
  };

  std::vector<ProgramSource> sources;  // No two are the same.
  std::string options;                 // For building them.
  std::vector<Launch> launches;
  MemoryLayout memory;
};

// The launches, followed by the sources.
std::string List(const Program& program);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_COMPILER_PROGRAM_H_
