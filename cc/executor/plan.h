// A computation that is ready to run on one device: a list of launches over planned memory.

#ifndef TF_OPENCL_CC_EXECUTOR_PLAN_H_
#define TF_OPENCL_CC_EXECUTOR_PLAN_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cc/executor/launch.h"
#include "cc/ir/computation.h"

namespace tf_opencl::executor {

class Dump;

class Plan {
 public:
  // Compiles a computation of the current graph, and builds its kernels. `dump` may be null.
  Plan(runtime::Device& device, const ir::Computation& computation, int num_inputs,
       compiler::Target target, Dump* dump = nullptr);

  // Enqueues the launches, without waiting for them. `bindings` holds the inputs by slot, and then
  // a buffer for each output. Thread-safe.
  void Run(std::vector<Binding> bindings);

 private:
  // For a program and each body within it, the kernel of each source.
  using Kernels = std::map<const compiler::Program*, std::vector<std::shared_ptr<runtime::Kernel>>>;
  struct Loop {
    int64_t steps;
    std::vector<compiler::Location> tensors;
    std::vector<int64_t> strides;
    std::unique_ptr<Plan> body;
  };

  explicit Plan(runtime::Device& device) : device_(device) {}
  Kernels Build(const compiler::Program& program);
  void Load(const compiler::Program& program, const Kernels& kernels);
  // These take all bindings, the workspace's too.
  void Enqueue(const std::vector<Binding>& bindings);
  static void Repeat(const Loop& loop, const std::vector<Binding>& outer);
  runtime::Buffer constants() const {
    return constants_ ? constants_->buffer() : runtime::Buffer();
  }
  // Brings the table up to date in at most one transfer, and returns it.
  runtime::Buffer UploadTable(const std::vector<Binding>& bindings);

  runtime::Device& device_;
  std::mutex mutex_;
  compiler::MemoryLayout memory_;
  std::optional<runtime::Allocation> constants_;
  std::vector<std::variant<Launch, Loop>> steps_;
  // For the launches that serve several jobs: all their jobs, and then all their owners.
  std::optional<runtime::Allocation> table_;
  std::string uploaded_jobs_;
};

}  // namespace tf_opencl::executor

#endif  // TF_OPENCL_CC_EXECUTOR_PLAN_H_
