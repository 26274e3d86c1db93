#include "cc/executor/plan.h"

#include <utility>

#include "cc/compiler/compile.h"
#include "cc/executor/dump.h"
#include "cc/schedule/workspace.h"

namespace tf_opencl::executor {

static_assert(runtime::MemoryPool::kAlignment % compiler::kTensorAlignment == 0);

Plan::Plan(runtime::Device& device, const ir::Computation& computation, int num_inputs,
           compiler::Target target, Dump* dump)
    : device_(device) {
  compiler::Program program;
  std::vector<std::shared_ptr<runtime::Kernel>> kernels;
  // A kernel that needs many registers may get a smaller work-group than the device's largest,
  // which shows only once it is built.
  for (bool all_fit = false; !all_fit;) {
    program =
        compiler::Compile(computation, num_inputs, target, dump ? dump->NewObserver() : nullptr);
    if (dump) dump->Write(program);
    kernels = device.programs().Build(program.sources);
    all_fit = true;
    for (const compiler::Program::Launch& launch : program.launches) {
      const int limit = runtime::MaxWorkGroupSize(*kernels[launch.source]);
      if (launch.group_size <= limit) continue;
      target.group_limits[launch.kernel_id] = limit;
      all_fit = false;
    }
  }

  for (compiler::Program::Launch& launch : program.launches) {
    const std::shared_ptr<runtime::Kernel>& kernel = kernels[launch.source];
    launches_.emplace_back(kernel, std::move(launch));
  }
  const std::string constants = std::exchange(program.memory.constants, {});
  memory_ = std::move(program.memory);
  if (!constants.empty()) {
    constants_.emplace(device.memory(), constants.size());
    device.queue().Upload(constants_->buffer(), constants.data(), constants.size());
  }
  device.CountPlan();
}

runtime::Buffer Plan::UploadTable(const std::vector<Binding>& bindings) {
  std::string jobs;
  jobs.reserve(uploaded_jobs_.size());
  for (Launch& launch : launches_) launch.AppendJobs(bindings, jobs);
  if (jobs.empty()) return {};
  // From one step to the next, tensors mostly come back to the same addresses.
  if (jobs != uploaded_jobs_) {
    std::string bytes = jobs;
    if (uploaded_jobs_.empty()) {
      for (Launch& launch : launches_) launch.AppendOwners(bytes);
      table_.emplace(device_.memory(), bytes.size());
    }
    device_.queue().Upload(table_->buffer(), bytes.data(), bytes.size());
    uploaded_jobs_ = std::move(jobs);
  }
  return table_->buffer();
}

void Plan::Run(std::vector<Binding> bindings) {
  if (launches_.empty()) return;
  bindings.push_back({constants_ ? constants_->buffer() : runtime::Buffer()});
  // All memory is taken before anything runs, so running out leaves the variables as they were.
  std::vector<runtime::Allocation> workspace;
  for (int64_t bytes : memory_.blocks) {
    bindings.push_back({workspace.emplace_back(device_.memory(), bytes).buffer()});
  }

  const std::lock_guard lock(mutex_);
  const runtime::Buffer table = UploadTable(bindings);
  for (const auto& [input, destination, bytes] : memory_.uploads) {
    device_.queue().Upload(bindings[destination.binding].device + destination.offset,
                           bindings[input].host, bytes);
  }
  for (Launch& launch : launches_) launch.Enqueue(device_, bindings, table);
  device_.queue().Flush();
}

}  // namespace tf_opencl::executor
