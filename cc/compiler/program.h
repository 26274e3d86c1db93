// What the compiler makes of a computation. It is plain data; cc/executor/plan.h runs it.

#ifndef TF_OPENCL_CC_COMPILER_PROGRAM_H_
#define TF_OPENCL_CC_COMPILER_PROGRAM_H_

#include <cstdint>
#include <memory>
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

struct Repetition;

struct Program {
  struct Launch {
    int source;
    size_t kernel_id;  // The same for kernels with the same body, in any program.
    int group_size;
    int64_t piece;  // The most work-groups that the device is to be given at once.
    std::vector<Job> jobs;
    bool uses_table;    // The source is a BatchProgram.
    int common_slabs;   // Otherwise it is a DirectProgram with so many.
    std::string label;  // The user's name for the op that stands for it.
    std::string work;   // Its sizes and the bytes that it moves, for a listing.
    // If set, this is no kernel and has no source, and its job has only tensors.
    std::shared_ptr<const Repetition> repetition;
  };

  std::vector<ProgramSource> sources;  // No two are the same.
  std::string options;                 // For building them.
  std::vector<Launch> launches;
  MemoryLayout memory;
};

// A program that is run many times. Its first input is the step's number, an int32 on the host. The
// job's tensors are its other inputs and its outputs, and then the blocks of its workspace.
struct Repetition {
  int64_t steps;
  Program body;
  std::vector<int64_t> strides;  // By how many bytes each input and output moves on with a step.
};

// The program, and the bodies of all repetitions within it.
std::vector<const Program*> WithBodies(const Program& program);

// The launches, followed by the sources.
std::string List(const Program& program);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_COMPILER_PROGRAM_H_
