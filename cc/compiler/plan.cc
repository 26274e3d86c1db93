#include "cc/compiler/plan.h"

namespace tf_opencl::compiler {

void Plan::Run(std::vector<Binding> bindings) {
  if (contents_.launches.empty()) return;
  bindings.push_back({contents_.constants ? contents_.constants->buffer() : runtime::Buffer()});
  // All memory is taken before anything runs, so running out leaves the variables as they were.
  std::vector<runtime::Allocation> workspace;
  for (int64_t bytes : contents_.blocks) {
    bindings.push_back({workspace.emplace_back(device_.memory(), bytes).buffer()});
  }

  const std::lock_guard lock(mutex_);
  for (const auto& [input, destination, bytes] : contents_.uploads) {
    device_.queue().Upload(bindings[destination.binding].device + destination.offset,
                           bindings[input].host, bytes);
  }
  for (Launch& launch : contents_.launches) launch.Enqueue(device_, bindings);
  device_.queue().Flush();
}

}  // namespace tf_opencl::compiler
