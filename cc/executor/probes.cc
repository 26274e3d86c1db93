#include "cc/executor/probes.h"

#include <map>
#include <mutex>
#include <tuple>
#include <vector>

#include "cc/base/error.h"
#include "cc/executor/plan.h"
#include "cc/ir/element.h"
#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/schedule/product/tiling.h"

namespace tf_opencl::executor {
namespace {

using compiler::Target;
using compiler::Tiling;

// No tile fits these, and k goes more than once around the longest ring of stages.
constexpr int64_t kM = 136, kN = 264, kK = 424;

// Small integers, so that the product is exact in every type.
int Entry(int64_t row, int64_t k) { return (row * 7 + k * 3 + row * k % 11) % 9 - 4; }

// [rows, kK], stored along k or along its rows.
ir::Value Operand(int64_t rows, bool along_k, ir::DType dtype) {
  std::string bytes;
  for (int64_t i = 0; i < rows * kK; ++i) {
    bytes += ir::EncodeFloat(along_k ? Entry(i / kK, i % kK) : Entry(i % rows, i / rows), dtype);
  }
  return along_k ? ir::Constant(bytes, dtype, {rows, kK})
                 : ir::SwapAxes(ir::Constant(bytes, dtype, {kK, rows}), 0, 1);
}

std::vector<float> ExactProduct() {
  std::vector<float> entries(kN * kK), product(kM * kN);
  for (int64_t i = 0; i < kN * kK; ++i) entries[i] = Entry(i % kN, i / kN);
  for (int64_t m = 0; m < kM; ++m) {
    for (int64_t k = 0; k < kK; ++k) {
      for (int64_t n = 0; n < kN; ++n)
        product[m * kN + n] += entries[k * kN + m] * entries[k * kN + n];
    }
  }
  return product;
}

// With both operands along k, and with as many along their rows as may be, which covers every
// layout.
bool GivesExactProducts(runtime::Device& device, Target target, const Tiling& tiling,
                        ir::DType dtype) {
  ir::Graph graph;
  const ir::Graph::Scope scope(graph);
  graph.BeginOp("probe of the matrix units");
  ir::Computation computation;
  for (bool along_k : {true, false}) {
    const ir::Value right =
        Operand(kN, along_k || !TakesRightAlongRows(*tiling.form, dtype), dtype);
    const ir::Value product = ir::MatMul(Operand(kM, along_k, dtype), ir::SwapAxes(right, 0, 1));
    computation.outputs.push_back(ir::Cast(product, ir::DType::kFloat32).node());
  }
  target.allow_tf32 = true;
  target.proven_local_bytes = {{{tiling.form, dtype}, INT64_MAX}};
  target.tiling = tiling.Name();
  target.chip.cores = 1;  // So that a persistent work-group goes from tile to tile.
  const int64_t bytes = kM * kN * sizeof(float);
  const runtime::Allocation first(device.memory(), bytes), second(device.memory(), bytes);
  Plan(device, computation, 0, target).Run({{first.buffer()}, {second.buffer()}});

  const std::vector<float> expected = ExactProduct();
  std::vector<float> result(expected.size());
  for (const runtime::Allocation* output : {&first, &second}) {
    device.queue().Download(result.data(), output->buffer(), bytes);
    if (result != expected) return false;
  }
  return true;
}

int64_t Probe(runtime::Device& device, const Target& target, const compiler::Form& form,
              ir::DType dtype) {
  if (!form.block() && !TakesEdits(device, form.name, form.unit->retargets)) return 0;
  // The driver may allow more local memory than it reports.
  for (int64_t limit : {target.family->core_local_memory, target.chip.local_memory}) {
    const std::optional<Tiling> largest = LargestTiling(form, dtype, limit);
    if (largest && Succeeds([&] { return GivesExactProducts(device, target, *largest, dtype); })) {
      return largest->LocalBytes(dtype);
    }
  }
  return 0;
}

}  // namespace

bool Succeeds(const std::function<bool()>& attempt) {
  try {
    return attempt();
  } catch (const Error& error) {
    if (error.code() == Code::kResourceExhausted) throw;
    return false;
  }
}

bool TakesEdits(runtime::Device& device, const std::string& name,
                const std::vector<BinaryEdit>& edits) {
  const std::string entry = "probe_" + name;
  const ProgramSource copy{StrCat("__kernel __attribute__((reqd_work_group_size(1, 1, 1))) void ",
                                  entry, "(__global int* x) { x[0] = x[1]; }"),
                           entry, edits};
  return !edits.empty() && Succeeds([&] { return !device.programs().Build({copy}).empty(); });
}

int64_t ProvenLocalBytes(runtime::Device& device, const Target& target, const compiler::Form& form,
                         ir::DType dtype) {
  struct Outcome {
    std::mutex probing;
    std::optional<int64_t> bytes;
  };
  static auto& mutex = *new std::mutex;
  static auto& outcomes =
      *new std::map<std::tuple<runtime::Device*, const compiler::Form*, ir::DType>, Outcome>;
  std::unique_lock finding(mutex);
  Outcome& outcome = outcomes[{&device, &form, dtype}];
  finding.unlock();
  const std::lock_guard lock(outcome.probing);
  if (!outcome.bytes) outcome.bytes = Probe(device, target, form, dtype);
  return *outcome.bytes;
}

}  // namespace tf_opencl::executor
