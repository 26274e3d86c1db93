// Streams with the same rows share a launch, as far as its arguments can reach their slabs.

#include <deque>
#include <vector>

#include "cc/executor/plan.h"
#include "cc/executor/targets.h"
#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/runtime/fixtures.h"
#include "cc/runtime/slab.h"

namespace tf_opencl::executor {
namespace {

constexpr int64_t kSide = 64, kBytes = 4 * kSide * kSide;

// Multiplies a row of ones by matrices of 2, 3 and 4, with the seven tensors dealt out over so many
// slabs. Returns the number of launches.
int64_t LaunchesWith(int slab_count) {
  auto owned = std::make_unique<runtime::Context>(runtime::testing::FirstDevice());
  runtime::Context& context = *owned;
  runtime::Device device(std::move(owned));
  std::deque<runtime::Slab> slabs;
  for (int i = 0; i < slab_count; ++i) slabs.emplace_back(context, 7 * kBytes);
  std::vector<Binding> bindings;
  for (int i = 0; i < 7; ++i) {
    bindings.push_back({{&slabs[i % slab_count], i * kBytes}});
    const float value = i + 1;
    device.queue().Fill(bindings.back().device, &value, sizeof value, kBytes);
  }

  ir::Graph graph;
  const ir::Graph::Scope scope(graph);
  graph.BeginOp("test");
  const auto input = [](int slot, int64_t rows) {
    return ir::Input({slot, /*in_host_memory=*/false, true}, ir::DType::kFloat32, {rows, kSide});
  };
  ir::Computation computation;
  for (int slot : {1, 2, 3}) {
    const ir::Value product = ir::MatMul(input(0, 1), input(slot, kSide));
    computation.outputs.push_back(ir::Cast(product, ir::DType::kInt32).node());
  }
  const compiler::Chip chip = UnprobedTarget(*runtime::Devices().at(0), /*allow_tf32=*/false).chip;
  Plan plan(device, computation, 4, {compiler::FamilyNamed("generic"), chip});
  const int64_t before = device.counters().launches;
  plan.Run(bindings);
  const int64_t launches = device.counters().launches - before;
  for (int i = 0; i < 3; ++i) {
    CHECK(runtime::testing::Read(device, bindings[4 + i].device, kSide) ==
          std::vector<int32_t>(kSide, kSide * (2 + i)));
  }
  return launches;
}

TEST_CASE("a bundle falls apart only if its jobs lie in too many slabs") {
  CHECK(LaunchesWith(1) == 1);
  CHECK(LaunchesWith(5) == 1);
  CHECK(LaunchesWith(7) == 2);
}

}  // namespace
}  // namespace tf_opencl::executor
