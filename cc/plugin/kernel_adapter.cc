#include "cc/plugin/kernel_adapter.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "cc/executor/function.h"
#include "cc/plugin/catalog.h"
#include "cc/plugin/handles.h"
#include "cc/plugin/kernel_builder.h"

// The C API has no call for these switches, but the framework library exports them.
namespace tsl {
bool tensor_float_32_execution_enabled();
bool OpDeterminismRequired();
}  // namespace tsl

namespace tf_opencl::plugin {
namespace {

using Variable = abi::LockedVariables::Variable;
using State = abi::LockedVariables::State;

bool Overlaps(const executor::Argument& argument, const Variable& variable) {
  const auto* first = static_cast<const char*>(argument.data);
  const auto* second = static_cast<const char*>(variable.data);
  return first < second + variable.bytes &&
         second < first + ir::NumElements(argument.shape) * ir::SizeOf(argument.dtype);
}

class KernelInvocation : public executor::Invocation {
 public:
  KernelInvocation(const abi::Context& context, const graph::Subgraph& subgraph,
                   const std::vector<int>& variable_inputs, const Status& status)
      : Invocation(DeviceOf(context.get(), status), tsl::tensor_float_32_execution_enabled()),
        context_(context.get()),
        status_(status),
        variable_inputs_(variable_inputs) {
    if (!variable_inputs.empty()) variables_.emplace(context, variable_inputs);
    arguments.reserve(subgraph.inputs.size());
    for (size_t i = 0; i < subgraph.inputs.size(); ++i) {
      if (subgraph.inputs[i].dtype == ir::DType::kResource) {
        AddVariable(subgraph);
        continue;
      }
      // The context keeps the memory alive.
      const ir::DType dtype = arguments.emplace_back(ArgumentOf(Input(i).get())).dtype;
      Require(ir::IsNumeric(dtype), "input ", i, " can't be of type ", dtype);
    }
    for (size_t i = 0; i < num_variables_; ++i) {
      if ((*variables_)[i].may_be_shared) Separate((*variables_)[i], subgraph);
    }
  }

  // A missing variable is an error only once an op uses it, which a branch may never do.
  std::string MissingVariables() const {
    constexpr int kMostNames = 5;
    std::string names;
    for (size_t i = 0, count = 0; i < num_variables_ && count < kMostNames; ++i) {
      if ((*variables_)[i].state == State::kReady) continue;
      names += StrCat(count++ ? ", " : "", variables_->Name(i));
    }
    return names;
  }

  void* AllocateOutput(int output, ir::DType dtype, const ir::Dims& shape) override {
    const TensorHandle tensor(TF_AllocateOutput(
        context_, output, TF_ExpectedOutputDataType(context_, output), shape.data(), Rank(shape),
        ir::NumElements(shape) * ir::SizeOf(dtype), status_.get()));
    status_.ThrowIfError();
    return TF_TensorData(tensor.get());
  }

  void* ReuseOrAllocateOutput(int argument, int output, ir::DType, const ir::Dims& shape) override {
    int reused = -1;
    const TensorHandle tensor(TF_ForwardInputOrAllocateOutput(
        context_, &argument, 1, output, shape.data(), Rank(shape), &reused, status_.get()));
    status_.ThrowIfError();
    return TF_TensorData(tensor.get());
  }

  const void* PrepareToAssign(int argument) override {
    return variables_->Unshare(PositionOf(argument));
  }

  void ForwardArgument(int argument, int output, ir::DType, const ir::Dims& shape) override {
    if (arguments[argument].variable) {
      return abi::Context(context_).SetOutput(output, variables_->Value(PositionOf(argument)));
    }
    const TF_DataType type = TF_ExpectedOutputDataType(context_, output);
    const int64_t nothing = 0;
    const TensorHandle view(TF_AllocateTensor(type, &nothing, 1, 0));
    TF_TensorBitcastFrom(Input(argument).get(), type, view.get(), shape.data(), Rank(shape),
                         status_.get());
    status_.ThrowIfError();
    TF_SetOutput(context_, output, view.get(), status_.get());
    status_.ThrowIfError();
  }

 private:
  // TensorFlow aborts on a longer shape.
  static int Rank(const ir::Dims& shape) {
    Require(shape.size() <= 254, "a tensor can't have ", shape.size(), " dimensions");
    return static_cast<int>(shape.size());
  }

  size_t PositionOf(int argument) const {
    return std::lower_bound(variable_inputs_.begin(), variable_inputs_.end(), argument) -
           variable_inputs_.begin();
  }

  void AddVariable(const graph::Subgraph& subgraph) {
    const Variable& variable = (*variables_)[num_variables_++];
    Require(variable.state != State::kUnassigned || subgraph.is_cluster, "the variable ",
            variables_->Name(num_variables_ - 1), " has not been initialized");
    Require(variable.state == State::kMissing || ir::IsNumeric(variable.dtype),
            "a variable can't be of type ", variable.dtype);
    arguments.push_back({variable.dtype, variable.shape, variable.data, variable.identity});
  }

  // A plan takes it that writing into a variable changes no other input.
  void Separate(const Variable& variable, const graph::Subgraph& subgraph) {
    const abi::Context context(context_);
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (subgraph.inputs[i].in_host_memory || !Overlaps(arguments[i], variable)) continue;
      copies_.push_back(context.CopyOf(context.Input(i), abi::Memory::kDevice));
      arguments[i].data = copies_.back().data();
    }
  }

  TensorHandle Input(int index) const {
    TF_Tensor* tensor = nullptr;
    TF_GetInput(context_, index, &tensor, status_.get());
    status_.ThrowIfError();
    return TensorHandle(tensor);
  }

  TF_OpKernelContext* context_;
  const Status& status_;
  const std::vector<int>& variable_inputs_;
  std::optional<abi::LockedVariables> variables_;
  size_t num_variables_ = 0;
  std::vector<abi::Tensor> copies_;
};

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
      : function_(graph::Subgraph::Of(std::move(node), OpDefinitions())) {
    RequireRepeatable(function_.subgraph());
    const std::vector<graph::Port>& ports = function_.subgraph().inputs;
    for (size_t i = 0; i < ports.size(); ++i) {
      if (ports[i].dtype == ir::DType::kResource) variable_inputs_.push_back(i);
    }
  }

  void Compute(const abi::Context& context) {
    const graph::Subgraph& subgraph = function_.subgraph();
    const Status status;
    KernelInvocation invocation(context, subgraph, variable_inputs_, status);
    try {
      function_.Run(invocation);
    } catch (const Error& error) {
      const std::string missing = invocation.MissingVariables();
      if (missing.empty()) throw;
      Fail(error.code(), "Could not find the variable ", missing,
           ": it is uninitialized, or has been deleted. ", error.what());
    }
    if (!subgraph.is_cluster && subgraph.steps[0].spec->in_place) context.ReturnFirstInput();
  }

 private:
  executor::Function function_;
  std::vector<int> variable_inputs_;
};

}  // namespace

void RegisterCompiledKernel(const std::string& op, const graph::KernelDef& kernel) {
  RegisterKernel<CompiledKernel>(op, kernel);
}

}  // namespace tf_opencl::plugin
