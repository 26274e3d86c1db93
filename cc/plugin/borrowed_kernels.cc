#include "cc/plugin/borrowed_kernels.h"

#include <algorithm>
#include <functional>

#include "cc/plugin/abi/registration.h"
#include "cc/plugin/catalog.h"
#include "cc/plugin/kernel_builder.h"

namespace tf_opencl::plugin {
namespace {

using Argument = graph::OpDef::Argument;
using ir::DType;

// The ops that have a CPU kernel and a name that starts in one of these ways.
std::vector<std::string> OpsNamed(std::initializer_list<const char*> prefixes) {
  static const std::vector<std::string> all = abi::OpsWithCpuKernel();
  std::vector<std::string> ops;
  std::copy_if(all.begin(), all.end(), std::back_inserter(ops), [&](const std::string& op) {
    return std::any_of(prefixes.begin(), prefixes.end(),
                       [&](const char* prefix) { return StartsWith(op, prefix); });
  });
  return ops;
}

abi::Loan LoanOf(const std::string& op, const std::function<bool(const Argument&)>& is_on_host) {
  const graph::OpDef* definition = OpDefinitions().Find(op);
  Ensure(definition, "TensorFlow has no op ", op);
  abi::Loan loan = {op, {}};
  for (const auto* arguments : {&definition->inputs, &definition->outputs}) {
    for (const Argument& argument : *arguments) {
      if (is_on_host(argument)) loan.host_arguments.push_back(argument.name);
    }
  }
  return loan;
}

void BorrowListsAndOptionals() {
  for (const std::string& op : OpsNamed({"TensorList", "Optional"})) {
    if (abi::HasDefaultKernelForAnyType(op)) continue;
    // Shapes, indices and counts.
    abi::Loan loan = LoanOf(op, [](const Argument& argument) {
      return argument.fixed_type != DType::kVariant && argument.type_attribute != "element_dtype" &&
             argument.type_list_attribute.empty();
    });
    if (StartsWith(op, "TensorList")) {
      loan.type_attribute = "element_dtype";
      loan.types = ops::kAllTypes.List();
      // The gradient of a nested loop pops lists from a list.
      if (op == "TensorListPopBack") loan.types.push_back(DType::kVariant);
    }
    abi::RegisterBorrowed(loan);
  }
}

// The kernels write a flow, whose value means nothing, and never read one.
void BorrowTensorArrays() {
  const auto is_on_host = [](const Argument& argument) { return argument.name != "flow_in"; };
  for (const char* op : {"TensorArrayGradV3", "TensorArrayGradWithShape", "TensorArraySizeV3",
                         "TensorArrayCloseV3"}) {
    abi::RegisterBorrowed(LoanOf(op, is_on_host));
  }
  abi::RegisterBorrowed(
      {"TensorArrayV3", {"size", "handle", "flow"}, "dtype", AvailableTypes().List()});
}

// The gradient of a nested loop pushes the handles of the inner loop's arrays.
void BorrowStacks() {
  const std::vector<DType> on_host = {DType::kResource, DType::kString};
  abi::RegisterBorrowed({"StackPushV2", {"handle", "elem", "output"}, "T", on_host});
  abi::RegisterBorrowed({"StackPopV2", {"handle", "elem"}, "elem_type", on_host});
  abi::RegisterBorrowed({"StackPushV2", {"handle"}, "T", {DType::kVariant}});
  abi::RegisterBorrowed({"StackPopV2", {"handle"}, "elem_type", {DType::kVariant}});
}

void BorrowReferences() {
  const std::vector<DType> types = (AvailableTypes() - DType::kInt32).List();
  for (const char* op : {"Variable", "VariableV2", "TemporaryVariable"})
    abi::RegisterBorrowed({op, {}, "dtype", types});
  for (const char* op : {"DestroyTemporaryVariable", "DebugGradientRefIdentity"})
    abi::RegisterBorrowed({op, {}, "T", types});
  abi::RegisterBorrowed({"IsVariableInitialized", {"is_initialized"}, "dtype", types});
  abi::RegisterBorrowed({"RefSelect", {"index"}, "T", types});
}

// The stages that the CPU's FinalizeDataset appends tune the host's threads.
void LeaveAsItIs(const abi::Context& context, const graph::NodeDef&) { context.ReturnFirstInput(); }

}  // namespace

void RegisterContainerKernels() {
  BorrowListsAndOptionals();
  BorrowTensorArrays();
  BorrowStacks();
  BorrowReferences();
}

void RegisterDatasetKernels() {
  const auto borrow = [](const std::string& op, std::vector<std::string> host_arguments) {
    abi::RegisterBorrowed({op, std::move(host_arguments), {}, {}, /*priority=*/1});
  };
  for (const char* op :
       {"IteratorV2", "AnonymousIterator", "AnonymousIteratorV2", "AnonymousIteratorV3",
        "DeleteIterator", "IteratorGetNext", "IteratorGetNextSync", "IteratorGetNextAsOptional"}) {
    borrow(op, {});
  }
  borrow("MakeIterator", {"dataset"});
  borrow("IteratorToStringHandle", {"string_handle"});
  borrow("IteratorFromStringHandleV2", {"string_handle"});
  borrow("GeneratorDataset", {"handle"});
  borrow("PrefetchDataset", {"input_dataset", "buffer_size", "handle"});
  borrow("GetOptions", {"input_dataset", "serialized_options"});
  for (const char* op : {"OptionsDataset", "ExperimentalMapDataset"})
    borrow(op, {"input_dataset", "handle"});
  for (const char* op : {"SleepDataset", "ExperimentalSleepDataset"})
    borrow(op, {"input_dataset", "sleep_microseconds", "handle"});
  for (const char* op : {"WrapDatasetVariant", "UnwrapDatasetVariant"})
    borrow(op, {"input_handle", "output_handle"});
  RegisterFunction<LeaveAsItIs>("FinalizeDataset", {{}, {"input_dataset", "handle"}});
}

void RegisterHostFallbacks() {
  for (const std::string& op :
       OpsNamed({"ResourceApply", "ResourceSparseApply", "ResourceScatter", "ResourceGather",
                 "ResourceCountUpTo", "ResourceStridedSliceAssign", "StatefulRandom",
                 "StatefulStandard", "StatefulTruncated", "StatefulUniform", "Rng"})) {
    abi::Loan loan = LoanOf(op, [](const Argument&) { return true; });
    loan.priority = -1;
    abi::RegisterHostFallback(loan);
  }
}

}  // namespace tf_opencl::plugin
