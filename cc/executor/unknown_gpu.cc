#include "cc/executor/unknown_gpu.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "cc/base/settings.h"
#include "cc/executor/block_probe.h"
#include "cc/executor/gauges.h"
#include "cc/executor/probes.h"
#include "cc/runtime/disk_cache.h"
#include "cc/target/forms.h"

namespace tf_opencl::executor {
namespace {

using compiler::Family;
using compiler::Target;

// Raise the version when a gauge changes its meaning. Files of another are then never looked up.
constexpr char kFormat[] = "gauges, version 1";
constexpr int64_t kDiskBytes = 1 << 20;

std::string Print(const Gauges& gauges) {
  return StrCat("cores ", gauges.cores, "\nregisters ", gauges.registers, "\nmultiplications ",
                gauges.multiplications, "\nbytes ", gauges.bytes, "\nlaunch ",
                gauges.launch_nanoseconds, "\n");
}

// Takes only numbers with which the compiler can work.
std::optional<Gauges> Parse(const std::string& text) {
  Gauges g{};
  std::sscanf(text.c_str(),
              "cores %4" SCNd64 " registers %3" SCNd64 " multiplications %12" SCNd64
              " bytes %12" SCNd64 " launch %12" SCNd64,
              &g.cores, &g.registers, &g.multiplications, &g.bytes, &g.launch_nanoseconds);
  const bool is_sound =
      std::min({g.cores, g.registers, g.multiplications, g.bytes, g.launch_nanoseconds}) > 0;
  return is_sound && Print(g) == text ? std::optional(g) : std::nullopt;
}

// Nothing if the device can't be measured now. It then does with the nominal numbers.
std::optional<Gauges> RememberedGauges(runtime::Device& device, int group_size) {
  const runtime::DeviceInfo& info = device.info();
  const std::string& folder = GetSettings().cache_dir;
  runtime::DiskCache disk(folder + "/gauges", kDiskBytes);
  const std::string key = StrCat(kFormat, "\n", info.platform, "\n", info.name, "\n",
                                 info.driver_version, "\n", info.compute_units, " units");
  if (const auto known = Parse(folder.empty() ? "" : disk.Load(key).value_or(""))) return known;
  try {
    const std::string text = Print(Measure(device, group_size));
    if (!folder.empty()) disk.Store(key, text);
    return Parse(text);
  } catch (const Error&) {
    return std::nullopt;
  }
}

// A driver that takes NVIDIA's instructions grants more local memory than it reports.
int64_t MostLocalMemory(runtime::Device& device) {
  for (const int64_t bytes : {224 << 10, 160 << 10, 96 << 10, 64 << 10}) {
    if (bytes <= device.info().local_memory) break;
    const std::string text = StrCat(
        "__kernel void probe_local(__global int* x) {\n  __local int all[", bytes / 4,
        "];\n  all[x[0]] = x[1];\n  barrier(CLK_LOCAL_MEM_FENCE);\n  x[2] = all[x[3]];\n}\n");
    try {
      device.programs().Build({{text, "probe_local"}});
      return bytes;
    } catch (const Error&) {
      // The next size may do.
    }
  }
  return device.info().local_memory;
}

void AddMatrixForms(runtime::Device& device, Family& family) {
  std::vector<const compiler::Form*> all;
  std::string any_block = "0";
  for (const Family& known : compiler::Families()) {
    for (const compiler::Form* form : known.matrix_forms) {
      if (std::count(all.begin(), all.end(), form)) continue;
      all.push_back(form);
      if (form->block()) StrAppend(any_block, " || (", form->block()->condition, ")");
    }
  }
  for (const compiler::Form* form : all) {
    if (!form->block() && TakesEdits(device, form->name, form->unit->retargets))
      family.matrix_forms.push_back(form);
  }
  family.core_local_memory =
      family.matrix_forms.empty() ? device.info().local_memory : MostLocalMemory(device);
  // One build rules them all out.
  if (!family.matrix_forms.empty() || !CompilerMeets(device, any_block)) return;
  for (const compiler::Form* form : all) {
    if (form->block() && CompilerMeets(device, form->block()->condition))
      family.matrix_forms.push_back(form);
  }
}

void Apply(const Gauges& gauges, Family& family) {
  // The gauges show the best case.
  constexpr double kSlowest = 0.25;
  family.example.cores = gauges.cores;
  family.registers = gauges.registers;
  if (gauges.registers < compiler::FamilyNamed("generic").registers)
    family.plain_forms = {&compiler::LeanPortableForm()};
  const double multiplications = 1e-3 * gauges.multiplications / gauges.cores;
  const double bytes = 1e-3 * gauges.bytes / gauges.cores;
  family.stamina.multiplications = kSlowest * multiplications;
  family.stamina.bytes = kSlowest * bytes;
  family.costs.storage = 2 * sizeof(float) * multiplications / bytes;
  family.costs.launch = gauges.launch_nanoseconds * multiplications;
}

Family Examine(runtime::Device& device, const Target& target) {
  Family family = *target.family;
  family.example.cores = target.chip.cores;
  AddMatrixForms(device, family);
  if (!target.allow_timings) return family;
  if (const auto gauges = RememberedGauges(device, target.group_size)) Apply(*gauges, family);
  return family;
}

}  // namespace

bool IsUnknownGpu(const runtime::Device& device, const Target& target) {
  static const Family* const generic = &compiler::FamilyNamed("generic");
  return device.info().is_gpu && target.family == generic;
}

void FillInUnknownGpu(runtime::Device& device, Target& target) {
  if (!IsUnknownGpu(device, target)) return;
  static auto& mutex = *new std::mutex;
  static auto& families = *new std::map<std::pair<runtime::Device*, bool>, Family>;
  const std::lock_guard lock(mutex);
  const auto key = std::pair(&device, target.allow_timings);
  if (!families.count(key)) families.emplace(key, Examine(device, target));
  const Family& family = families.at(key);
  target.family = &family;
  target.parallelism = target.parallelism / target.chip.cores * family.example.cores;
  target.chip.cores = family.example.cores;
}

}  // namespace tf_opencl::executor
