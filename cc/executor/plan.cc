#include "cc/executor/plan.h"

#include <utility>

#include "cc/compiler/compile.h"
#include "cc/executor/dump.h"
#include "cc/executor/interrupts.h"
#include "cc/schedule/workspace.h"

namespace tf_opencl::executor {

static_assert(runtime::MemoryPool::kAlignment % compiler::kTensorAlignment == 0);

Plan::Plan(runtime::Device& device, const ir::Computation& computation, int num_inputs,
           compiler::Target target, Dump* dump)
    : device_(device) {
  compiler::Program program;
  Kernels kernels;
  // A kernel that needs many registers may get a smaller work-group than the device's largest,
  // which shows only once it is built.
  for (bool all_fit = false; !all_fit;) {
    program =
        compiler::Compile(computation, num_inputs, target, dump ? dump->NewObserver() : nullptr);
    if (dump) dump->Write(program);
    kernels = Build(program);
    all_fit = true;
    for (const auto& [part, built] : kernels) {
      for (const compiler::Program::Launch& launch : part->launches) {
        if (launch.repetition) continue;
        const int limit = runtime::MaxWorkGroupSize(*built[launch.source]);
        if (launch.group_size <= limit) continue;
        target.group_limits[launch.kernel_id] = limit;
        all_fit = false;
      }
    }
  }
  Load(program, kernels);
  device.CountPlan();
}

// All sources at once, so that they are built side by side.
Plan::Kernels Plan::Build(const compiler::Program& program) {
  const std::vector<const compiler::Program*> parts = WithBodies(program);
  std::vector<ProgramSource> sources;
  for (const compiler::Program* part : parts)
    sources.insert(sources.end(), part->sources.begin(), part->sources.end());
  const auto built = device_.programs().Build(sources);
  Kernels kernels;
  auto next = built.begin();
  for (const compiler::Program* part : parts) {
    kernels[part].assign(next, next + part->sources.size());
    next += part->sources.size();
  }
  return kernels;
}

void Plan::Load(const compiler::Program& program, const Kernels& kernels) {
  for (const compiler::Program::Launch& launch : program.launches) {
    if (const auto& repetition = launch.repetition) {
      Loop loop{repetition->steps, launch.jobs[0].tensors, repetition->strides,
                std::unique_ptr<Plan>(new Plan(device_))};
      loop.body->Load(repetition->body, kernels);
      steps_.emplace_back(std::move(loop));
    } else {
      steps_.emplace_back(Launch(kernels.at(&program)[launch.source], launch));
    }
  }
  memory_ = program.memory;
  std::string constants;
  constants.swap(memory_.constants);
  if (!constants.empty()) {
    constants_.emplace(device_.memory(), constants.size());
    device_.queue().Upload(constants_->buffer(), constants.data(), constants.size());
  }
}

runtime::Buffer Plan::UploadTable(const std::vector<Binding>& bindings) {
  std::string jobs;
  jobs.reserve(uploaded_jobs_.size());
  for (auto& step : steps_) {
    if (auto* launch = std::get_if<Launch>(&step)) launch->AppendJobs(bindings, jobs);
  }
  if (jobs.empty()) return {};
  // From one step to the next, tensors mostly come back to the same addresses.
  if (jobs != uploaded_jobs_) {
    std::string bytes = jobs;
    if (uploaded_jobs_.empty()) {
      for (auto& step : steps_) {
        if (auto* launch = std::get_if<Launch>(&step)) launch->AppendOwners(bytes);
      }
      table_.emplace(device_.memory(), bytes.size());
    }
    device_.queue().Upload(table_->buffer(), bytes.data(), bytes.size());
    uploaded_jobs_ = std::move(jobs);
  }
  return table_->buffer();
}

void Plan::Run(std::vector<Binding> bindings) {
  if (steps_.empty()) return;
  bindings.push_back({constants()});
  // All memory is taken before anything runs, so running out leaves the variables as they were.
  std::vector<runtime::Allocation> workspace;
  for (int64_t bytes : memory_.blocks) {
    bindings.push_back({workspace.emplace_back(device_.memory(), bytes).buffer()});
  }

  const std::lock_guard lock(mutex_);
  Enqueue(bindings);
  device_.queue().Flush();
}

void Plan::Enqueue(const std::vector<Binding>& bindings) {
  const runtime::Buffer table = UploadTable(bindings);
  for (const auto& [input, destination, bytes] : memory_.uploads) {
    device_.queue().Upload(bindings[destination.binding].device + destination.offset,
                           bindings[input].host, bytes);
  }
  for (auto& step : steps_) {
    if (auto* launch = std::get_if<Launch>(&step)) {
      launch->Enqueue(device_, bindings, table);
    } else {
      Repeat(std::get<Loop>(step), bindings);
    }
  }
}

void Plan::Repeat(const Loop& loop, const std::vector<Binding>& outer) {
  int32_t step = 0;
  std::vector<Binding> bindings = {{{}, &step}};
  for (const auto& [binding, offset] : loop.tensors)
    bindings.push_back({outer[binding].device + offset});
  bindings.insert(bindings.begin() + 1 + loop.strides.size(), {loop.body->constants()});
  for (InterruptWatch watch; step < loop.steps; ++step) {
    watch.Check();
    loop.body->Enqueue(bindings);
    for (size_t i = 0; i < loop.strides.size(); ++i)
      bindings[1 + i].device = bindings[1 + i].device + loop.strides[i];
  }
}

}  // namespace tf_opencl::executor
