#include "cc/executor/targets.h"

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "cc/base/arithmetic.h"
#include "cc/base/settings.h"
#include "cc/executor/block_probe.h"
#include "cc/executor/probes.h"
#include "cc/executor/subgroup_probe.h"
#include "cc/executor/unknown_gpu.h"
#include "cc/executor/work.h"
#include "cc/ir/graph.h"
#include "cc/runtime/compiler_quirks.h"
#include "cc/runtime/opencl.h"
#include "cc/schedule/product/problem.h"

namespace tf_opencl::executor {
namespace {

using compiler::Family;
using compiler::Target;

std::atomic<bool (*)()> determinism_switch{[] { return false; }};

Target Describe(const runtime::DeviceInfo& info) {
  const Family& generic = compiler::FamilyNamed("generic");
  // Choosing that family makes a GPU an unknown one.
  const Family& own = info.is_cpu ? compiler::FamilyNamed("cpu")
                      : ChosenFamily() == &generic
                          ? generic
                          : compiler::FamilyOfGpu(info.platform, info.name);
  compiler::Chip chip{info.name,
                      static_cast<int>(CeilDiv(info.compute_units, own.units_per_core)),
                      info.global_memory,
                      info.max_allocation,
                      info.local_memory,
                      info.max_parameter_size,
                      info.max_work_group_size,
                      info.float_vector_width,
                      info.has_fp64,
                      info.has_exact_division,
                      runtime::CutsLoopsShort(info),
                      info.has_denormals};
  if (const Family* chosen = ChosenFamily()) {
    // So that it gets the example's very kernels, as far as it can run them.
    if (chosen != &own) {
      chip.cores = chosen->example.cores;
      chip.local_memory = std::min(chip.local_memory, chosen->example.local_memory);
      chip.max_group_size = std::min(chip.max_group_size, chosen->example.max_group_size);
      chip.has_exact_division &= chosen->example.has_exact_division;
    }
    return {*chosen, chip};
  }
  const std::optional<DeviceClass> wanted = GetSettings().device_class;
  if (!wanted || (wanted == DeviceClass::kCpu) == info.is_cpu) return {own, chip};
  return {compiler::FamilyNamed(info.is_cpu ? "generic" : "cpu"), chip};
}

// Less runs in about the time of its launches, on any target.
bool IsWorthMeasuringFor(const ir::Computation& computation) {
  constexpr double kLeastWork = 1 << 22;
  WorkMeter meter;
  double work = 0;
  for (const ir::Node* root : computation.Roots()) work += meter.Count(root);
  return work >= kLeastWork;
}

bool MayUseSubgroups(const ir::Node* node) {
  return !node->operands.empty() && !node->As<ir::MapNode>() && !node->As<ir::ViewNode>();
}

std::mutex& ProbingAhead() {
  static auto& mutex = *new std::mutex;
  return mutex;
}

// Calls `use` with the device's own target, under a lock.
void WithTarget(const runtime::Device& device, const std::function<void(Target&)>& use) {
  static auto& mutex = *new std::mutex;
  static auto& targets = *new std::map<const runtime::Device*, Target>;
  const std::lock_guard lock(mutex);
  if (!targets.count(&device)) targets.emplace(&device, Describe(device.info()));
  use(targets.at(&device));
}

// Adds the multiplications of computing the roots so many times, by the type of their factors.
void AddWork(const ir::Nodes& roots, double times, std::map<ir::DType, double>& work) {
  // Passes may merge small products into one, and fill k up to a step of the units.
  constexpr int64_t kStep = 16;
  for (const ir::Node* node : ir::Ancestors(roots)) {
    if (const auto* product = node->As<ir::ProductNode>())
      work[node->operands[0]->dtype] += times * node->size * RoundUp(product->k, kStep);
    // Some methods multiply by padding too.
    const auto* convolution = node->As<ir::ConvolutionNode>();
    if (convolution && !convolution->is_depthwise())
      work[node->operands[0]->dtype] += times * 2 * convolution->multiplications();
    if (const auto* loop = node->As<ir::LoopNode>())
      AddWork(ir::FormulasOf(*loop), times * loop->steps, work);
  }
}

void AddMatrixUnits(runtime::Device& device, ir::DType dtype, Target& target) {
  if (!target.allow_matrix_units) return;
  for (const compiler::Form* form : target.family->matrix_forms) {
    if (!form->unit->instructions.count(dtype)) continue;
    if (form->block()) {
      AddBlockForm(device, *form, dtype, target);
    } else {
      target.proven_local_bytes[{form, dtype}] = ProvenLocalBytes(device, target, *form, dtype);
    }
  }
}

}  // namespace

void SetDeterminismSwitch(bool (*is_on)()) { determinism_switch = is_on; }

bool NeedsDeterminism() { return determinism_switch.load()(); }

void ApplySettings(Target& target) {
  const Settings& settings = GetSettings();
  target.allow_matrix_units = !settings.portable;
  target.winograd = settings.winograd;
  target.fused_attention = settings.fused_attention;
}

Target UnprobedTarget(const runtime::Device& device, bool allow_tf32) {
  std::optional<Target> target;
  WithTarget(device, [&](const Target& own) { target = own; });
  ApplySettings(*target);
  target->allow_tf32 = allow_tf32;
  target->allow_timings = !NeedsDeterminism();
  if (!target->allow_timings) target->tuning = nullptr;
  return *target;
}

Target TargetFor(runtime::Device& device, bool allow_tf32, const ir::Computation& computation) {
  const ir::Nodes nodes = ir::Ancestors(computation.Roots());
  const bool is_plain = std::none_of(nodes.begin(), nodes.end(), MayUseSubgroups);
  // Some probes take times, so the step waits for all of them, even those that it doesn't need.
  if (!is_plain && !runtime::IsForkedChild()) const std::lock_guard lock(ProbingAhead());
  Target target = UnprobedTarget(device, allow_tf32);
  if (IsUnknownGpu(device, target) && IsWorthMeasuringFor(computation))
    FillInUnknownGpu(device, target);
  if (!GetSettings().portable && !is_plain) target.subgroups = ProvenSubgroups(device, target);
  if (target.family->matrix_forms.empty()) return target;
  std::map<ir::DType, double> work;
  AddWork(computation.Roots(), 1, work);
  for (const auto& [dtype, multiplications] : work) {
    if (MayUseMatrixUnits(multiplications, dtype, target)) AddMatrixUnits(device, dtype, target);
  }
  return target;
}

void ProbeAhead(runtime::Device& device, ir::DType dtype) {
  const std::lock_guard lock(ProbingAhead());
  Target target = UnprobedTarget(device, /*allow_tf32=*/true);
  FillInUnknownGpu(device, target);
  if (!target.allow_matrix_units) return;
  // Those that time nothing are built side by side. Whoever needs one that fails meets it again.
  std::vector<std::future<int64_t>> forms;
  for (const compiler::Form* form : target.family->matrix_forms) {
    if (form->block() || !form->unit->instructions.count(dtype)) continue;
    forms.push_back(std::async(std::launch::async, ProvenLocalBytes, std::ref(device), target,
                               std::cref(*form), dtype));
  }
  ProvenSubgroups(device, target);
  AddMatrixUnits(device, dtype, target);
}

const Family* ChosenFamily() {
  const Settings& settings = GetSettings();
  if (settings.target.empty()) return nullptr;
  const Family& family = compiler::FamilyNamed(settings.target, "TF_OPENCL_TARGET");
  Require(!settings.device_class || (settings.device_class == DeviceClass::kGpu) == family.is_gpu(),
          "TF_OPENCL_TARGET is '", settings.target,
          "', which contradicts TF_OPENCL_DEVICE_CLASS; set only one of them");
  return &family;
}

void SetTuningTable(const runtime::Device& device, compiler::TuningTable table) {
  WithTarget(device, [&](Target& own) {
    own.tuning = std::make_shared<const compiler::TuningTable>(std::move(table));
  });
}

}  // namespace tf_opencl::executor
