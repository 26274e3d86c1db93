// One launch of a plan, with all of its arguments worked out but for addresses.

#ifndef TF_OPENCL_CC_EXECUTOR_LAUNCH_H_
#define TF_OPENCL_CC_EXECUTOR_LAUNCH_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "cc/compiler/program.h"
#include "cc/runtime/device.h"

namespace tf_opencl::executor {

// Where an input is for one run: on the device, or in host memory.
struct Binding {
  runtime::Buffer device;
  const void* host = nullptr;
};

// Not thread-safe.
class Launch {
 public:
  Launch(std::shared_ptr<runtime::Kernel> kernel, compiler::Program::Launch launch);

  // A BatchProgram reads two things from its plan's table: its jobs, which hold this run's
  // addresses, and the owner of each work-group. Other launches append nothing.
  void AppendJobs(const std::vector<Binding>& bindings, std::string& table);
  void AppendOwners(std::string& table);

  void Enqueue(runtime::Device& device, const std::vector<Binding>& bindings,
               runtime::Buffer table);

 private:
  // Jobs that follow each other and need no more slabs than a launch can take.
  struct Run {
    uint64_t first_group = 0;
    int64_t groups = 0;
    std::vector<const runtime::Slab*> slabs = {};

    // Returns false, with the run as it was, if the job's slabs don't fit.
    bool Extend(compiler::Job& job, const std::vector<Binding>& bindings);
  };

  // Launches work-groups a piece at a time. Each piece gets arguments_ and the number of its first.
  void EnqueuePieces(runtime::Device& device, uint64_t first_group, int64_t groups);
  // Starts arguments_ with the common slabs, which are those with the most tensors, and strikes
  // them out of slabs_.
  void PoolSlabs();
  // Adds the rest of a job's slabs to arguments_. Returns false if one's place is taken.
  bool PlaceSlabs(size_t job);
  const std::string& Bundle();
  void EnqueueRuns(runtime::Device& device, runtime::Buffer table);

  std::shared_ptr<runtime::Kernel> kernel_;
  int group_size_;
  int64_t piece_;
  std::vector<compiler::Job> jobs_;
  bool uses_table_;
  int common_slabs_;
  std::string label_, bundle_;
  std::vector<const runtime::Slab*> slabs_;  // Of each tensor of each job.
  std::vector<runtime::Argument> arguments_;
  std::vector<Run> runs_;
  uint64_t jobs_at_ = 0, owners_at_ = 0;  // Within the table.
};

}  // namespace tf_opencl::executor

#endif  // TF_OPENCL_CC_EXECUTOR_LAUNCH_H_
