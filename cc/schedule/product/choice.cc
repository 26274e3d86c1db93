#include "cc/schedule/product/choice.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "cc/base/arithmetic.h"
#include "cc/base/error.h"
#include "cc/base/strings.h"
#include "cc/schedule/occupancy.h"
#include "cc/schedule/product/cost.h"

namespace tf_opencl::compiler {
namespace {

// Longer runs of additions lose accuracy, and some drivers stop long loops.
constexpr int64_t kMaxPartLength = 1 << 16;
// With fewer multiplications, a persistent work-group doesn't make up for its longer start.
constexpr double kLeastPersistentWork = 1 << 30;

std::string TunedName(const Problem& problem, const Target& target) {
  // The tuner times bare products. A long epilogue needs other tiles, to overlap it with their
  // work.
  constexpr double kLongEpilogue = 0.1;
  if (!target.tuning || EpilogueTime(problem, target) > kLongEpilogue) return "";
  const auto entry = target.tuning->find(problem.Key());
  return entry == target.tuning->end() ? "" : entry->second;
}

// Forms whose tilings are ranked together.
using Rivals = std::vector<const Form*>;

// The best first.
std::vector<Rivals> FormsFor(const Problem& problem, const Target& target) {
  std::vector<Rivals> forms;
  for (const Form* form : target.family->matrix_forms) {
    if (!problem.may_use_matrix_units) break;
    (form->is_persistent ? forms.back() : forms.emplace_back()).push_back(form);
  }
  for (const Form* form : target.PlainForms()) forms.push_back({form});
  return forms;
}

// No split, and those that come closest to filling the device once, twice, and so on.
std::set<int64_t> PartCounts(const Problem& problem, const Tiling& tiling, int cores) {
  const ir::ProductNode& sizes = problem.sizes;
  const int64_t least = CeilDiv(sizes.k, kMaxPartLength);
  std::set<int64_t> counts;
  for (int groups = 0; groups <= std::max(tiling.resident + 1, 3); ++groups) {
    const int64_t wanted = std::max(least, groups * cores / tiling.Tiles(sizes));
    counts.insert(CeilDiv(sizes.k, PartLength(sizes.k, wanted)));  // So that none is empty.
  }
  return counts;
}

std::vector<Tiling> Candidates(const Form& form, const Problem& problem, const Target& target,
                               bool may_split) {
  std::vector<Tiling> candidates;
  for (Tiling tiling : TilingsOf(form, problem, target.chip)) {
    if (form.unit) {
      tiling.resident = std::clamp<int64_t>(
          target.family->core_local_memory / tiling.LocalBytes(problem.dtype), 1, tiling.resident);
    }
    for (int64_t parts : may_split ? PartCounts(problem, tiling, target.chip.cores)
                                   : std::set{problem.sizes.parts}) {
      tiling.parts = parts;
      candidates.push_back(tiling);
    }
  }
  return candidates;
}

bool Works(const Tiling& tiling, const Problem& problem, const Target& target) {
  if (tiling.form->block() && tiling.GroupSize() > target.chip.max_group_size) return false;
  return !tiling.form->unit ||
         tiling.LocalBytes(problem.dtype) <= target.ProvenLocalBytes(*tiling.form, problem.dtype);
}

// The sums, their factors and the next tiles on their way, with a margin for addresses that was
// read from AMD's and Intel's compilers.
Appetite AppetiteOf(const Tiling& tiling, const Problem& problem) {
  const ir::DType dtype = problem.dtype;
  int addresses = 36;
  // Single elements along k each lie in a row of their own.
  for (int side : {0, 1}) {
    if (tiling.stages && problem.access[side].along_k && problem.access[side].width == 1)
      addresses += (side ? tiling.tile_n : tiling.tile_m) * tiling.tile_k / tiling.GroupSize();
  }
  const int fetched =
      tiling.stages ? (tiling.tile_m + tiling.tile_n) * tiling.tile_k / tiling.GroupSize() : 0;
  const int values =
      tiling.subtile_m * tiling.subtile_n + tiling.subtile_m + tiling.subtile_n + fetched;
  return {values * (ir::SizeOf(dtype) == 8 ? 2 : 1) + addresses, tiling.GroupSize(),
          tiling.LocalBytes(dtype)};
}

std::optional<Tiling> TilingNamed(const std::string& name, const Problem& problem,
                                  const Target& target, bool may_split) {
  for (const Rivals& rivals : FormsFor(problem, target)) {
    for (const Form* form : rivals) {
      if (!StartsWith(name, form->name)) continue;
      for (const Tiling& tiling : Candidates(*form, problem, target, may_split)) {
        if (tiling.Name() == name && Works(tiling, problem, target)) return tiling;
      }
    }
  }
  return std::nullopt;
}

std::vector<Tiling> Rank(const Rivals& rivals, const Problem& problem, const Target& target,
                         bool may_split) {
  std::vector<std::pair<double, Tiling>> timed;
  for (const Form* form : rivals) {
    for (const Tiling& tiling : Candidates(*form, problem, target, may_split)) {
      if (!Works(tiling, problem, target)) continue;
      timed.emplace_back(EstimateTime(problem, tiling, target), tiling);
    }
  }
  std::stable_sort(timed.begin(), timed.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<Tiling> ranked;
  for (const auto& [time, tiling] : timed) ranked.push_back(tiling);
  return ranked;
}

}  // namespace

std::vector<Tiling> RankTilings(const Problem& problem, const Target& target) {
  std::vector<Tiling> all;
  for (const Rivals& rivals : FormsFor(problem, target)) {
    const std::vector<Tiling> ranked = Rank(rivals, problem, target, /*may_split=*/true);
    all.insert(all.end(), ranked.begin(), ranked.end());
  }
  return all;
}

Tiling ChooseTiling(Problem problem, const Target& target, bool may_split) {
  for (const std::string& name : {target.tiling, TunedName(problem, target)}) {
    if (const auto named = TilingNamed(name, problem, target, may_split)) return *named;
  }
  problem.may_persist &= problem.sizes.multiplications() >= kLeastPersistentWork;
  for (const Rivals& rivals : FormsFor(problem, target)) {
    const std::vector<Tiling> ranked = Rank(rivals, problem, target, may_split);
    if (ranked.empty()) continue;
    if (rivals[0]->unit || rivals[0]->kind != Form::Kind::kPortable) return ranked[0];
    // Only a measurement may choose one that might spill.
    return FirstThatFits(ranked, *target.family,
                         [&](const Tiling& tiling) { return AppetiteOf(tiling, problem); });
  }
  Fail(Code::kInternal, "tf_opencl: there is no tiling for the product ", problem.Key());
}

int RowsOfColumnSums(Problem problem, const Target& target) {
  constexpr int kLeastCost = 6;
  problem.epilogue_cost = kLeastCost;
  problem.may_persist = false;  // A persistent form takes no sums, and gains less than they save.
  const Tiling best = ChooseTiling(problem, target, /*may_split=*/false);
  if (!SumsColumns(*best.form) || problem.sizes.n % 4 != 0) return 0;
  std::vector<Tiling> ranked = Rank({best.form}, problem, target, /*may_split=*/false);
  ranked.insert(ranked.begin(), best);
  for (const Tiling& tiling : ranked) {
    if (problem.sizes.m % tiling.height() == 0) return tiling.height();
  }
  return 0;
}

}  // namespace tf_opencl::compiler
