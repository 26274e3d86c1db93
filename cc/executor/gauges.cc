#include "cc/executor/gauges.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <memory>
#include <string>
#include <vector>

#include "cc/codegen/kernel_sources.h"

namespace tf_opencl::executor {
namespace {

using Clock = std::chrono::steady_clock;
using Kernel = std::shared_ptr<runtime::Kernel>;

constexpr int kMostCores = 1024;
constexpr int64_t kItemBytes = 16;
// The usual sizes of a work-item's share of the registers, and as many sums as each can hold.
constexpr struct {
  int registers, sums;
} kBudgets[] = {{64, 32}, {120, 96}, {168, 144}, {255, 216}};

ProgramSource GaugeWith(int sums, int group_size) {
  std::string text = StrCat("#define GROUP_SIZE ", group_size, "\n#define EACH_SUM(X)");
  for (int i = 0; i < sums / 8; ++i) StrAppend(text, " X(", i, ")");
  return {StrCat(text, "\n", compiler::KernelSource("gauges.cl")), "gauge"};
}

class Stopwatch {
 public:
  Stopwatch(runtime::Device& device, int group_size)
      : device_(device),
        group_size_(group_size),
        // Beyond any cache, where memory allows.
        bytes_(std::clamp<int64_t>(device.memory().stats().bytes_limit / 64,
                                   2 * kMostCores * group_size * kItemBytes, 256 << 20)),
        memory_(device.memory(), bytes_) {}

  int64_t most_groups() const { return bytes_ / kItemBytes / group_size_; }

  // The least of several tries, since whatever else the machine does only adds to a time.
  double Microseconds(const Kernel& kernel, int64_t groups, uint32_t steps, int launches = 1) {
    constexpr int kTries = 5;
    constexpr double kPatience = 20'000;
    const runtime::Buffer buffer = memory_.buffer();
    const float factor = 0.5;
    const std::vector<runtime::Argument> arguments = {
        buffer.slab, {&buffer.offset, 8}, {&steps, 4}, {&factor, 4}};
    double least = INFINITY;
    for (int tries = 0; tries < kTries && (tries < 2 || tries * least < kPatience); ++tries) {
      device_.queue().Wait();
      const Clock::time_point start = Clock::now();
      for (int i = 0; i < launches; ++i)
        device_.queue().parallel_for(*kernel, {groups, group_size_}, arguments, "gauge");
      device_.queue().Wait();
      least =
          std::min(least, std::chrono::duration<double, std::micro>(Clock::now() - start).count());
    }
    return least;
  }

 private:
  runtime::Device& device_;
  const int group_size_;
  const int64_t bytes_;
  const runtime::Allocation memory_;
};

// One work-group keeps a core busy, so the time doubles when there is one more than there are
// cores.
template <typename Time>
int CountCores(const Time& time, int compute_units) {
  const double limit = 1.5 * time(1);
  int fitting = 1, too_many = 2;
  for (; too_many <= kMostCores && time(too_many) < limit; too_many *= 2) fitting = too_many;
  while (fitting < kMostCores && too_many - fitting > 1) {
    const int middle = (fitting + too_many) / 2;
    (time(middle) < limit ? fitting : too_many) = middle;
  }
  // Where the driver counts cores, or their parts, it knows better than a clock.
  for (int parts : {1, 2, 8, 16}) {
    if (std::abs(compute_units / parts - fitting) <= fitting / 6) return compute_units / parts;
  }
  return fitting;
}

}  // namespace

Gauges Measure(runtime::Device& device, int group_size) {
  constexpr uint32_t kMostSteps = 1 << 20;
  constexpr int kLaunches = 64;
  std::vector<ProgramSource> sources;
  for (const auto& budget : kBudgets) sources.push_back(GaugeWith(budget.sums, group_size));
  const std::vector<Kernel> kernels = device.programs().Build(sources);
  const Kernel& lean = kernels[0];
  Stopwatch watch(device, group_size);
  Gauges gauges{};

  const double idle = watch.Microseconds(lean, 1, 0);
  gauges.launch_nanoseconds = 1e3 * watch.Microseconds(lean, 1, 0, kLaunches) / kLaunches;
  uint32_t steps = 16;
  const double long_enough = std::clamp(8 * idle, 1000.0, 4000.0);
  while (steps < kMostSteps && watch.Microseconds(lean, 1, steps) < idle + long_enough) steps *= 2;
  const auto busy = [&](const Kernel& kernel, int64_t groups, uint32_t count, int launches = 1) {
    const double all = watch.Microseconds(kernel, groups, count, launches);
    return std::max(all - idle, all / 2);
  };
  gauges.cores = CountCores([&](int groups) { return busy(lean, groups, steps); },
                            device.info().compute_units);

  // Twice over, so that a kernel whose registers crowd out a second work-group pays for it.
  const int64_t groups = std::min(2 * gauges.cores, watch.most_groups());
  for (size_t i = 0; i < kernels.size(); ++i) {
    const auto [registers, sums] = kBudgets[i];
    if (i > 0 && runtime::MaxWorkGroupSize(*kernels[i]) < group_size) break;
    const uint32_t count = steps * kBudgets[0].sums / sums;
    const int64_t rate = 1.0 * groups * group_size * count * sums / busy(kernels[i], groups, count);
    if (rate < 0.6 * gauges.multiplications) break;
    gauges.multiplications = std::max(gauges.multiplications, rate);
    gauges.registers = registers;
  }

  // A slow device stops short of all the memory.
  for (int64_t count = std::max<int64_t>(watch.most_groups() / 16, 1); count <= watch.most_groups();
       count *= 4) {
    constexpr int kPasses = 4;
    const double time = busy(lean, count, 0, kPasses);
    gauges.bytes = 2.0 * kPasses * count * group_size * kItemBytes / time;
    if (time > long_enough) break;
  }
  return gauges;
}

}  // namespace tf_opencl::executor
