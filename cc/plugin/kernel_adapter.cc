#include "cc/plugin/kernel_adapter.h"

#include <vector>

#include "cc/executor/function.h"
#include "cc/executor/targets.h"
#include "cc/plugin/catalog.h"
#include "cc/plugin/kernel_builder.h"
#include "cc/plugin/kernel_invocation.h"

// The C API has no call for this switch, but the framework library exports it.
namespace tsl {
bool OpDeterminismRequired();
}  // namespace tsl

namespace tf_opencl::plugin {
namespace {

// As on the CPU, this is checked once, when the kernel is made.
void RequireRepeatable(const graph::Subgraph& subgraph) {
  const graph::Subgraph::Step& step = subgraph.steps.at(0);
  if (!tsl::OpDeterminismRequired() || !step.spec->stateful || !step.node.Find("seed")) return;
  if (const graph::Attribute* rate = step.node.Find("dropout"); rate && rate->Float() == 0) return;
  Require(step.node.Get("seed").Int() != 0 || step.node.Get("seed2").Int() != 0, step.node.op,
          " needs a seed when determinism is enabled; call tf.random.set_seed");
}

class CompiledKernel {
 public:
  explicit CompiledKernel(graph::NodeDef node)
      : function_(graph::Subgraph::Of(std::move(node), OpDefinitions())),
        variable_inputs_(VariableInputs(function_.subgraph())) {
    RequireRepeatable(function_.subgraph());
  }

  void Compute(const abi::Context& context) {
    const graph::Subgraph& subgraph = function_.subgraph();
    const Status status;
    KernelInvocation invocation(context, subgraph, variable_inputs_, status);
    invocation.Run(function_);
    if (!subgraph.is_cluster && subgraph.steps[0].spec->in_place) context.ReturnFirstInput();
  }

 private:
  executor::Function function_;
  const std::vector<int> variable_inputs_;
};

}  // namespace

void RegisterCompiledKernel(const std::string& op, const graph::KernelDef& kernel) {
  RegisterKernel<CompiledKernel>(op, kernel);
}

void ConnectSwitches() { executor::SetDeterminismSwitch(tsl::OpDeterminismRequired); }

}  // namespace tf_opencl::plugin
