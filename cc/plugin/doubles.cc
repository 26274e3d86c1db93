#include "cc/plugin/doubles.h"

#include <algorithm>
#include <vector>

#include "cc/compiler/compile.h"
#include "cc/plugin/catalog.h"
#include "cc/plugin/device_memory.h"
#include "cc/plugin/stream_executor.h"

namespace tf_opencl::plugin {
namespace {

int64_t Bytes(ir::DType dtype, const ir::Dims& shape) {
  const int64_t elements = ir::NumElements(shape);
  return elements ? elements * ir::SizeOf(dtype) : 0;
}

// An invocation, moved to another device.
class Visit : public executor::Invocation {
 public:
  Visit(runtime::Device& host, Invocation& home, const graph::Subgraph& subgraph)
      : Invocation(host, home.allow_tf32), home_(home), subgraph_(subgraph) {
    arguments = home.arguments;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const graph::Port& port = subgraph.inputs[i];
      if (port.in_host_memory && port.dtype != ir::DType::kResource) continue;
      const int64_t bytes = Bytes(arguments[i].dtype, arguments[i].shape);
      void* copy = Allocate(bytes);
      CopyBytes(copy, std::exchange(arguments[i].data, copy), bytes);
    }
  }

  void* AllocateOutput(int output, ir::DType dtype, const ir::Dims& shape) override {
    void* place = home_.AllocateOutput(output, dtype, shape);
    if (subgraph_.outputs[output].in_host_memory) return place;
    const int64_t bytes = Bytes(dtype, shape);
    void* copy = Allocate(bytes);
    results_.push_back({place, copy, bytes});
    return copy;
  }

  const void* PrepareToAssign(int argument) override {
    const executor::Argument& variable = arguments[argument];
    results_.push_back({const_cast<void*>(home_.PrepareToAssign(argument)), variable.data,
                        Bytes(variable.dtype, variable.shape)});
    return variable.data;
  }

  void ForwardArgument(int argument, int output, ir::DType dtype, const ir::Dims& shape) override {
    home_.ForwardArgument(argument, output, dtype, shape);
  }

  void SendResultsHome() {
    for (const Result& result : results_) CopyBytes(result.place, result.copy, result.bytes);
  }

 private:
  struct Result {
    void* place;
    const void* copy;
    int64_t bytes;
  };

  void* Allocate(int64_t bytes) { return memory_.emplace_back(device.memory(), bytes).address(); }

  Invocation& home_;
  const graph::Subgraph& subgraph_;
  std::vector<runtime::Allocation> memory_;
  std::vector<Result> results_;
};

}  // namespace

void RunWhereAble(executor::Function& function, executor::Invocation& invocation) {
  try {
    return function.Run(invocation);
  } catch (const Error& error) {
    // The compiler refuses doubles before anything has run or has been allocated.
    if (error.code() != Code::kUnimplemented || invocation.device.info().has_fp64 ||
        !runtime::Devices()[0]->info().has_fp64 ||
        std::string_view(error.what()).find(compiler::kLacksType) == std::string_view::npos) {
      throw;
    }
  }
  Visit visit(*runtime::Devices()[0], invocation, function.subgraph());
  function.Run(visit);
  visit.SendResultsHome();
}

// Hiding devices renumbers the rest, but a wrong guess here costs only time.
ops::TypeSet TypesForClusters(const graph::GraphDef& graph) {
  const std::vector<runtime::Device*>& devices = runtime::Devices();
  for (size_t i = 0; i < devices.size(); ++i) {
    if (devices[i]->info().has_fp64) continue;
    const std::string name = StrCat(kDeviceType, ":", i);
    const auto is_there = [&](const graph::NodeDef& node) {
      return node.device.find(name) != std::string::npos;
    };
    if (std::any_of(graph.nodes.begin(), graph.nodes.end(), is_there)) return TypesWithoutDoubles();
  }
  return AvailableTypes();
}

}  // namespace tf_opencl::plugin
