#include "cc/plugin/kernel_invocation.h"

#include <algorithm>

#include "cc/plugin/doubles.h"
#include "cc/plugin/kernel_context.h"

// The C API has no call for this switch, but the framework library exports it.
namespace tsl {
bool tensor_float_32_execution_enabled();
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

// TensorFlow aborts on a longer shape.
int Rank(const ir::Dims& shape) {
  Require(shape.size() <= 254, "a tensor can't have ", shape.size(), " dimensions");
  return static_cast<int>(shape.size());
}

}  // namespace

std::vector<int> VariableInputs(const graph::Subgraph& subgraph) {
  std::vector<int> inputs;
  for (size_t i = 0; i < subgraph.inputs.size(); ++i) {
    if (subgraph.inputs[i].dtype == ir::DType::kResource) inputs.push_back(i);
  }
  return inputs;
}

KernelInvocation::KernelInvocation(const abi::Context& context, const graph::Subgraph& subgraph,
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

void KernelInvocation::Run(executor::Function& function) {
  try {
    RunWhereAble(function, *this);
  } catch (const Error& error) {
    const std::string missing = MissingVariables();
    if (missing.empty()) throw;
    Fail(error.code(), "Could not find the variable ", missing,
         ": it is uninitialized, or has been deleted. ", error.what());
  }
}

// A missing variable is an error only once an op uses it, which a branch may never do.
std::string KernelInvocation::MissingVariables() const {
  constexpr int kMostNames = 5;
  std::string names;
  for (size_t i = 0, count = 0; i < num_variables_ && count < kMostNames; ++i) {
    if ((*variables_)[i].state == State::kReady) continue;
    names += StrCat(count++ ? ", " : "", variables_->Name(i));
  }
  return names;
}

void* KernelInvocation::AllocateOutput(int output, ir::DType dtype, const ir::Dims& shape) {
  const TensorHandle tensor(
      TF_AllocateOutput(context_, output, TF_ExpectedOutputDataType(context_, output), shape.data(),
                        Rank(shape), ir::NumElements(shape) * ir::SizeOf(dtype), status_.get()));
  status_.ThrowIfError();
  return TF_TensorData(tensor.get());
}

void* KernelInvocation::ReuseOrAllocateOutput(int argument, int output, ir::DType,
                                              const ir::Dims& shape) {
  int reused = -1;
  const TensorHandle tensor(TF_ForwardInputOrAllocateOutput(
      context_, &argument, 1, output, shape.data(), Rank(shape), &reused, status_.get()));
  status_.ThrowIfError();
  return TF_TensorData(tensor.get());
}

const void* KernelInvocation::PrepareToAssign(int argument) {
  return variables_->Unshare(PositionOf(argument));
}

void KernelInvocation::ForwardArgument(int argument, int output, ir::DType, const ir::Dims& shape) {
  if (arguments[argument].variable) {
    return abi::Context(context_).SetOutput(output, ValueOfVariable(argument));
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

size_t KernelInvocation::PositionOf(int argument) const {
  return std::lower_bound(variable_inputs_.begin(), variable_inputs_.end(), argument) -
         variable_inputs_.begin();
}

void KernelInvocation::AddVariable(const graph::Subgraph& subgraph) {
  const Variable& variable = (*variables_)[num_variables_++];
  Require(variable.state != State::kUnassigned || subgraph.is_cluster, "the variable ",
          variables_->Name(num_variables_ - 1), " has not been initialized");
  Require(variable.state == State::kMissing || ir::IsNumeric(variable.dtype),
          "a variable can't be of type ", variable.dtype);
  arguments.push_back({variable.dtype, variable.shape, variable.data, variable.identity});
}

// A plan takes it that writing into a variable changes no other input.
void KernelInvocation::Separate(const Variable& variable, const graph::Subgraph& subgraph) {
  const abi::Context context(context_);
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (subgraph.inputs[i].in_host_memory || !Overlaps(arguments[i], variable)) continue;
    copies_.push_back(context.CopyOf(context.Input(i), abi::Memory::kDevice));
    arguments[i].data = copies_.back().data();
  }
}

TensorHandle KernelInvocation::Input(int index) const {
  TF_Tensor* tensor = nullptr;
  TF_GetInput(context_, index, &tensor, status_.get());
  status_.ThrowIfError();
  return TensorHandle(tensor);
}

abi::Tensor KernelInvocation::ValueOfVariable(int argument) const {
  return variables_->Value(PositionOf(argument));
}

}  // namespace tf_opencl::plugin
