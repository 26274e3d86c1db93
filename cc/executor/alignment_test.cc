// TensorFlow may hand over a slice of a tensor, which starts at any element. A vector load from
// there is a fault on a GPU, and with most instructions on a CPU.

#include <vector>

#include "cc/executor/plan.h"
#include "cc/executor/targets.h"
#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/runtime/fixtures.h"

namespace tf_opencl::executor {
namespace {

constexpr int64_t kSide = 64, kBytes = kSide * kSide * sizeof(float);

using Function = ir::Value (*)(const ir::Value&);

std::vector<int32_t> BitsOfResult(Function function, int64_t offset) {
  runtime::Device& device = *runtime::Devices().at(0);
  std::vector<float> elements(kSide * kSide);
  for (size_t i = 0; i < elements.size(); ++i) elements[i] = i % 7;
  const runtime::Allocation input(device.memory(), offset + kBytes),
      output(device.memory(), kBytes);
  device.queue().Upload(input.buffer() + offset, elements.data(), kBytes);

  ir::Graph graph;
  const ir::Graph::Scope scope(graph);
  graph.BeginOp("test");
  const ir::InputNode x{0, /*in_host_memory=*/false, offset % ir::kVectorAlignment == 0};
  const ir::Value y =
      function({ir::AddNode(x, ir::DType::kFloat32, kSide * kSide), {kSide, kSide}});
  const compiler::Target target(compiler::FamilyNamed("generic"),
                                UnprobedTarget(device, /*allow_tf32=*/false).chip);
  Plan(device, {{y.node()}, {}}, 1, target).Run({{input.buffer() + offset}, {output.buffer()}});
  return runtime::testing::Read(device, output.buffer(), y.size());
}

TEST_CASE("an input may start at any element") {
  const Function functions[] = {
      [](const ir::Value& x) { return x * x + ir::Sum(x, {0}); },
      [](const ir::Value& x) { return ir::MatMul(x, x); },
  };
  for (Function function : functions) {
    REQUIRE(BitsOfResult(function, 4) == BitsOfResult(function, 0));
  }
}

}  // namespace
}  // namespace tf_opencl::executor
