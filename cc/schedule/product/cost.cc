#include "cc/schedule/product/cost.h"

#include <algorithm>
#include <cmath>

#include "cc/base/arithmetic.h"

namespace tf_opencl::compiler {
namespace {

// How much dearer an element is than one in a full vector along k.
double LoadFactor(const Problem& problem, const Tiling& tiling, bool is_left) {
  const Access access = problem.access[is_left == tiling.transposed];
  const Form& form = *tiling.form;
  const double turn = is_left ? form.pace.turn_left : form.pace.turn_right;
  if (form.kind == Form::Kind::kCpu) return access.along_k ? turn : 1;
  const int bytes = access.width * ir::SizeOf(problem.dtype);
  const double narrowness = std::sqrt(static_cast<double>(ir::kVectorAlignment) / bytes);
  return access.along_k || ir::IsHalf(problem.dtype) ? narrowness : narrowness * turn;
}

// For 32-bit windows that lie along their rows, as in a filter's gradient, on units that read local
// memory. The paces were fitted where loading is spread evenly, and hidden.
double UnevennessOfWindows(const Problem& problem, const Tiling& tiling) {
  constexpr double kManyPlaces = 1.25, kIdleWarps = 1.15;
  const int left = tiling.transposed, right = !left;
  const auto is_window = [&](int side) {
    return !problem.access[side].along_k && !problem.is_strided[side];
  };
  if (!tiling.form->unit || !tiling.form->unit->reads_local_memory ||
      problem.dtype != ir::DType::kFloat32) {
    return 1;
  }
  // A work-item then locates several pixels in each step, and no other work-group runs meanwhile.
  if (is_window(left) && tiling.tile_m != NextPowerOfTwo(tiling.tile_m)) return kManyPlaces;
  if (is_window(right) && tiling.resident == 1) return kManyPlaces;
  // Only some of the warps have a block of the right operand to turn.
  const bool is_narrow = !problem.access[right].along_k && tiling.tile_n < tiling.tile_m;
  return (is_window(left) || is_window(right)) && is_narrow ? kIdleWarps : 1;
}

// Loads run ahead of the multiplications, and one team's epilogue beside the other's.
double TimeOfPersistentGroup(const Problem& problem, const Tiling& tiling, const Target& target,
                             int64_t tiles, double depth) {
  constexpr double kWithFewWarps = 2.2;  // Eight hide little of an epilogue's waiting.
  const Pace& pace = tiling.form->pace;
  const double area = tiling.tile_m * tiling.tile_n;
  const double loop =
      depth * std::max(area * pace.multiply, (tiling.tile_m + tiling.tile_n) * pace.load);
  const double stores = area * (pace.store + kWithFewWarps * EpilogueTime(problem, target));
  if (tiling.Teams() == 1) return pace.start + tiles * (loop + stores);
  return pace.start + std::max(tiles * loop + stores, CeilDiv(tiles, 2) * (loop + 2 * stores));
}

double TimeOfAddingParts(const Problem& problem, const Tiling& tiling, const Target& target) {
  const Pace& pace = tiling.form->pace;
  const ir::ProductNode& sizes = problem.sizes;
  if (tiling.parts == 1) return 0;
  return pace.launch +
         pace.add * tiling.parts * sizes.batch * sizes.m * sizes.n / target.chip.cores;
}

}  // namespace

double EpilogueTime(const Problem& problem, const Target& target) {
  const Costs& costs = target.family->costs;
  return costs.epilogue_instruction * problem.epilogue_cost +
         costs.epilogue_byte * problem.epilogue_bytes;
}

double EstimateTime(const Problem& problem, const Tiling& tiling, const Target& target) {
  const Pace& pace = tiling.form->pace;
  const ir::ProductNode& sizes = problem.sizes;
  const int64_t groups = CeilDiv(tiling.Tiles(sizes) * tiling.parts, target.chip.cores);
  const int64_t length = std::min(sizes.k, PartLength(sizes.k, tiling.parts));
  const double steps = tiling.form->kind == Form::Kind::kCpu ? 1.0 * length / tiling.tile_k
                                                             : CeilDiv(length, tiling.tile_k);
  const int depth =
      tiling.form->unit && ir::IsHalf(problem.dtype) ? tiling.tile_k / 2 : tiling.tile_k;
  const double adding = TimeOfAddingParts(problem, tiling, target);
  if (tiling.form->is_persistent)
    return TimeOfPersistentGroup(problem, tiling, target, groups, steps * depth) + adding;

  const double area = tiling.tile_m * tiling.tile_n;
  const double feeds =
      1.0 / tiling.subtile_m + 1.0 / tiling.subtile_n / Sharers(tiling, problem.dtype, target);
  const double loads = tiling.tile_m * LoadFactor(problem, tiling, /*is_left=*/true) +
                       tiling.tile_n * LoadFactor(problem, tiling, /*is_left=*/false);
  const double multiply =
      pace.multiply * (tiling.form->unit ? target.family->costs.matrix_slowdown : 1);
  const double step = depth * (area * (multiply + pace.feed * feeds) + loads * pace.load);

  // A core is bound by its throughput, or by the waiting in each round of resident groups.
  const double stores = area * (pace.store + EpilogueTime(problem, target));
  const double throughput = groups * (steps * step + stores);
  const double narrowness = pace.full_group ? 1.0 * pace.full_group / tiling.GroupSize() : 1;
  const double wait =
      pace.latency / std::max(1, tiling.stages - 1) + pace.alone * step * narrowness;
  const double waiting = CeilDiv(groups, tiling.resident) * (steps * wait + pace.start + stores);
  return std::hypot(throughput, waiting) * UnevennessOfWindows(problem, tiling) + adding;
}

}  // namespace tf_opencl::compiler
