// A recording, compiled: the plan, and the way in which each output comes about.

#ifndef TF_OPENCL_CC_EXECUTOR_EXECUTABLE_H_
#define TF_OPENCL_CC_EXECUTOR_EXECUTABLE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "cc/executor/invocation.h"
#include "cc/executor/plan.h"
#include "cc/executor/recording.h"
#include "cc/ir/graph.h"

namespace tf_opencl::executor {

using Bindings = std::vector<Binding>;

class Executable {
 public:
  // `graph` holds the recording and must be current. `arguments` are the environment's.
  Executable(const graph::Subgraph& subgraph, std::shared_ptr<ir::Graph> graph,
             const ir::Values& arguments, const Recording& recording, int num_slots,
             const Invocation& invocation);

  void Run(Invocation& invocation, Bindings bindings) const;
  uint64_t counter_step() const { return counter_step_; }

 private:
  struct Output {
    enum class Kind { kEmpty, kForwarded, kChanged, kEvaluated, kComputed, kDownloaded } kind;
    ir::DType dtype;
    ir::Dims shape;
    int argument = 0;                // That is forwarded, or changed.
    const ir::Node* node = nullptr;  // That is evaluated.
  };

  std::vector<Output> outputs_;
  std::vector<int> assigned_;         // The variables, by their argument.
  std::shared_ptr<ir::Graph> graph_;  // Only while an output is evaluated.
  std::unique_ptr<Plan> plan_;
  uint64_t counter_step_;
};

// The bytes of a node that is on_host.
std::string EvaluateOnHost(const ir::Node* node, const Bindings& bindings);

}  // namespace tf_opencl::executor

#endif  // TF_OPENCL_CC_EXECUTOR_EXECUTABLE_H_
