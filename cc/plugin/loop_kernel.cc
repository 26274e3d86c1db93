// Where the device computes the condition, it would stand idle after each step, while the host
// waits for that and prepares the next. So once a loop has lost as much time as a step takes, the
// next step is launched before it is known to be wanted, as long as it destroys nothing.

#include "cc/plugin/loop_kernel.h"

#include <algorithm>
#include <chrono>
#include <optional>

#include "cc/executor/interrupts.h"
#include "cc/graph/stepping.h"
#include "cc/plugin/catalog.h"
#include "cc/plugin/kernel_builder.h"
#include "cc/plugin/step_invocation.h"

namespace tf_opencl::plugin {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kIdleAfterAStep = std::chrono::microseconds(100);

// A user's kernel may rely on the condition to stay within its tensors, or to end.
bool HasUsersKernel(const graph::Subgraph& subgraph) {
  return std::any_of(subgraph.steps.begin(), subgraph.steps.end(),
                     [](const auto& step) { return step.node.op == "OpenclRoutine"; });
}

class LoopKernel {
 public:
  explicit LoopKernel(const graph::NodeDef& node)
      : LoopKernel(graph::SteppedLoop::Of(node, OpDefinitions())) {}

  void Compute(const abi::Context& context) {
    Carried carried;
    std::vector<int> wanted;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const bool is_private = context.MayOverwrite(inputs_[i]);
      carried[inputs_[i]] = {context.Input(inputs_[i]), is_private};
      if (context.IsWanted(i)) wanted.push_back(inputs_[i]);
    }
    // Between steps the variables are free, since a loop may be waiting for another thread.
    const auto run = [&](executor::Function& function, bool is_tentative) {
      const Status status;
      StepInvocation invocation(context, function.subgraph(), variable_inputs_, status, carried,
                                wanted);
      invocation.is_tentative = is_tentative;
      invocation.Run(function);
      return std::move(invocation.outcome);
    };

    executor::InterruptWatch watch;
    bool may_run_ahead = may_run_ahead_, runs_ahead = false;
    Outcome last = run(condition_, false);
    for (int64_t steps = 0;; ++steps) {
      const Clock::time_point start = Clock::now();
      std::optional<Outcome> next;
      if (last.late && may_run_ahead && runs_ahead) {
        try {
          next = run(step_, true);
        } catch (const Error&) {
          may_run_ahead = false;  // If the step is wanted, it meets any real error again.
        }
      }
      if (!last.GoesOn()) break;
      last = next ? std::move(*next) : run(step_, false);
      for (size_t i = 0; i < inputs_.size(); ++i) carried[inputs_[i]] = std::move(last.outputs[i]);
      runs_ahead |= steps > 0 && steps * kIdleAfterAStep > Clock::now() - start;
      watch.Check();
      if (context.IsCancelled()) Fail(Code::kCancelled, "a loop was cancelled");
    }
    for (size_t i = 0; i < inputs_.size(); ++i) context.SetOutput(i, carried[inputs_[i]].tensor);
  }

 private:
  explicit LoopKernel(graph::SteppedLoop loop)
      : condition_(std::move(loop.condition)),
        step_(std::move(loop.step)),
        inputs_(std::move(loop.carried)),
        variable_inputs_(VariableInputs(step_.subgraph())),
        may_run_ahead_(!HasUsersKernel(step_.subgraph())) {}

  executor::Function condition_, step_;
  const std::vector<int> inputs_;  // That the carried values replace, in the order of the outputs.
  const std::vector<int> variable_inputs_;
  const bool may_run_ahead_;
};

}  // namespace

void RegisterLoopKernel(const graph::KernelDef& kernel) {
  RegisterKernel<LoopKernel>(graph::kLoopOp, kernel);
}

}  // namespace tf_opencl::plugin
