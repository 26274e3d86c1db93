#include "cc/compiler/product/cost.h"

#include <algorithm>
#include <cmath>

#include "cc/base/arithmetic.h"

namespace tf_opencl::compiler {
namespace {

// What one compute unit takes, in nanoseconds.
struct Pace {
  double multiply;  // For each multiply-add.
  double feed;      // For each value that goes from local memory to a register.
  double load;      // For each element of a tile that comes in a full vector.
  double step;      // The least for a step of k, however little it holds.
  double start;     // For a work-group to start and to end.
  double store;     // For each sum.
  double launch;    // For the kernel that adds the shares of k.
};

// In the order of Form. On matrix units, a pair of halves counts as one element.
constexpr Pace kPaces[] = {
    {0.009, 0, 0.15, 0, 2000, 0.2, 30000},
    {0.0042, 0.006, 0.02, 300, 1000, 0.06, 3000},
    {0.0011, 0.002, 0.02, 250, 1500, 0.06, 3000},
    {0.00027, 0, 0.041, 170, 1500, 0.08, 3000},
};

// How much dearer an element is than one in a full vector along k.
double LoadFactor(const Problem& problem, const Tiling& tiling, bool is_left) {
  const Access access = problem.access[is_left == tiling.transposed];
  if (tiling.form == Form::kCpu) return !is_left && access.along_k ? 3 : 1;
  const int bytes = access.width * ir::SizeOf(problem.dtype);
  if (bytes < 16) return std::sqrt(16.0 / bytes) * (bytes < 4 ? 1.5 : 1);
  if (tiling.form != Form::kWgmma || access.along_k || ir::IsHalf(problem.dtype)) return 1;
  return is_left ? 1.2 : 2;
}

}  // namespace

double EstimateTime(const Problem& problem, const Tiling& tiling, int compute_units) {
  const Pace& pace = kPaces[static_cast<int>(tiling.form)];
  const ir::ProductNode& sizes = problem.sizes;
  const int64_t tiles =
      sizes.batch * CeilDiv(sizes.m, tiling.height()) * CeilDiv(sizes.n, tiling.width());
  const int64_t groups = CeilDiv(tiles * tiling.shares, compute_units);
  const int64_t rounds = CeilDiv(groups, tiling.resident);
  const int64_t steps =
      CeilDiv(std::min(sizes.k, ShareLength(sizes.k, tiling.shares)), tiling.tile_k);

  const double area = tiling.tile_m * tiling.tile_n;
  const double depth =
      UsesMatrixUnits(tiling.form) ? 32 : std::min<int64_t>(tiling.tile_k, RoundUp(sizes.k, 16));
  const double arithmetic =
      depth * area * (pace.multiply + pace.feed * (1.0 / tiling.part_m + 1.0 / tiling.part_n));
  const double loads = depth * pace.load *
                       (tiling.tile_m * LoadFactor(problem, tiling, true) +
                        tiling.tile_n * LoadFactor(problem, tiling, false));
  // A group of few work-items can't keep a compute unit busy by itself.
  const double alone = tiling.form == Form::kPortable ? arithmetic * 128 / tiling.GroupSize() : 0;
  const double step = std::max(groups * (arithmetic + loads), rounds * (pace.step + alone));
  const double time = steps * step + rounds * pace.start + groups * area * pace.store;
  if (tiling.shares == 1) return time;
  const double partial_sums = static_cast<double>(tiling.shares) * sizes.batch * sizes.m * sizes.n;
  return time + pace.launch + 2 * pace.store * partial_sums / compute_units;
}

}  // namespace tf_opencl::compiler
