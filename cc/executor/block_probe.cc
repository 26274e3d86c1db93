#include "cc/executor/block_probe.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <mutex>
#include <tuple>

#include "cc/base/error.h"
#include "cc/executor/plan.h"
#include "cc/executor/probes.h"
#include "cc/ir/element.h"
#include "cc/ir/graph.h"
#include "cc/ir/ir.h"

namespace tf_opencl::executor {
namespace {

using compiler::Form;
using compiler::Target;
using Clock = std::chrono::steady_clock;

// Asks once for each key. A question that throws is asked again.
template <typename Key, typename Question>
bool Remembered(const Key& key, const Question& question) {
  static auto& mutex = *new std::mutex;
  static auto& answers = *new std::map<Key, bool>;
  const std::lock_guard lock(mutex);
  const auto known = answers.find(key);
  return known != answers.end() ? known->second : answers.emplace(key, question()).first->second;
}

bool OutrunsPlainForms(runtime::Device& device, const Target& with, ir::DType dtype) {
  constexpr int kRounds = 4;
  constexpr int64_t kK = 1024;
  // Each core gets about four large tiles.
  const int64_t side = 256 * std::lround(std::ceil(std::sqrt(with.chip.cores)));
  ir::Graph graph;
  const ir::Graph::Scope scope(graph);
  graph.BeginOp("race of the matrix units");
  const ir::Value a = ir::Input({0, false, true}, dtype, {side, kK});
  const ir::Value b = ir::Input({1, false, true}, dtype, {kK, side});
  const ir::Computation computation{{ir::Cast(ir::MatMul(a, b), dtype).node()}, {}};
  Target without = with;
  without.allow_matrix_units = false;
  Plan plans[] = {{device, computation, 2, with}, {device, computation, 2, without}};

  const std::string one = ir::EncodeFloat(1, dtype);
  const runtime::Allocation operand(device.memory(), a.node()->bytes());
  const runtime::Allocation result(device.memory(), computation.outputs[0]->bytes());
  device.queue().Fill(operand.buffer(), one.data(), one.size(), a.node()->bytes());
  // The best of several turns each, since the clocks rise and other threads may use the queue.
  Clock::duration best[] = {Clock::duration::max(), Clock::duration::max()};
  for (int turn = 0; turn < 2 * kRounds; ++turn) {
    device.queue().Wait();
    const Clock::time_point start = Clock::now();
    plans[turn % 2].Run({{operand.buffer()}, {operand.buffer()}, {result.buffer()}});
    device.queue().Wait();
    best[turn % 2] = std::min(best[turn % 2], Clock::now() - start);
  }
  return best[0] < best[1];
}

}  // namespace

// A build that fails makes some drivers print, so this one builds either way, with another name.
bool CompilerMeets(runtime::Device& device, const std::string& condition) {
  return Remembered(std::tuple(&device, condition), [&] {
    const std::string text =
        StrCat("#if ", condition, "\n__kernel void meets(__global int* x) { *x = 1; }\n#else\n",
               "__kernel void lacks(__global int* x) { *x = 0; }\n#endif\n");
    try {
      return !device.programs().Build({{text, "meets"}}).empty();
    } catch (const Error& error) {
      if (error.code() == Code::kResourceExhausted) throw;
      return false;
    }
  });
}

void AddBlockForm(runtime::Device& device, const Form& form, ir::DType dtype, Target& target) {
  const runtime::DeviceInfo& info = device.info();
  int64_t local_bytes = target.chip.local_memory;
  if (!CompilerMeets(device, form.block()->condition)) {
    if (target.family == &compiler::FamilyOfGpu(info.platform, info.name)) return;
    target.emulates_blocks = true;
    local_bytes = std::min(local_bytes, info.local_memory - compiler::kMaxBoardBytes);
  }
  Target proven = target;
  proven.chip.local_memory = local_bytes;
  if (ProvenLocalBytes(device, proven, form, dtype) == 0) return;
  proven.proven_local_bytes = {{{&form, dtype}, local_bytes}};
  const auto race = [&] { return OutrunsPlainForms(device, proven, dtype); };
  if (target.emulates_blocks || !target.allow_timings ||
      Remembered(std::tuple(&device, &form, dtype), race))
    target.proven_local_bytes[{&form, dtype}] = local_bytes;
}

}  // namespace tf_opencl::executor
