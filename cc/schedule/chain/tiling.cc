#include "cc/schedule/chain/tiling.h"

#include <algorithm>
#include <vector>

#include "cc/base/arithmetic.h"
#include "cc/base/strings.h"
#include "cc/schedule/chain/block_tilings.h"
#include "cc/schedule/chain/matrix.h"
#include "cc/schedule/occupancy.h"
#include "cc/schedule/product/problem.h"

namespace tf_opencl::compiler {
namespace {

// Work-items that share their rows, in the portable form and on matrix units.
constexpr int kPortableTeam = 8, kMatrixTeam = 4;
constexpr int kMaxDepth = 256;

ir::DType StoredType(const ir::ChainNode& chain) { return chain.outer[0].passing.dtype(); }

std::vector<ChainTiling> PortableTilings(const ir::ChainNode& chain, const Target& target) {
  const int depth = PaddedDepth(chain);
  const int most_rows = depth * chain.outer.size() <= 128 ? 4 : 2;
  std::vector<ChainTiling> tilings;
  const auto add = [&](int teams, int item_rows) {
    for (int passing : {32, 16}) {
      ChainTiling tiling{target.family->plain_forms.back(),
                         teams * item_rows,
                         passing,
                         item_rows,
                         kPortableTeam,
                         depth};
      tiling.local_bytes =
          sizeof(float) * passing * (PassingMatrices(chain).size() * (depth + 4) + tiling.own + 4);
      tilings.push_back(tiling);
    }
  };
  add(16, most_rows);
  // For chips with fewer registers, the same work is spread over more work-items.
  for (int item_rows = most_rows / 2; item_rows > 0; item_rows /= 2) add(32, item_rows);
  for (int teams : {8, 4, 1}) add(teams, most_rows);
  return tilings;
}

// On an H200, more rows, longer steps and more than two buffers all gained nothing.
std::vector<ChainTiling> MatrixTilings(const Form& form, const ir::ChainNode& chain,
                                       const Family& family) {
  constexpr int kOwn = 64, kBuffers = 2, kMostResident = 4, kRegistersBesideSums = 36;
  const MatrixUnit& unit = *form.unit;
  if (unit.block) return BlockTilings(form, chain, family);
  // Such a unit can't read a 32-bit matrix both along its rows and across them.
  if (unit.reads_local_memory && !ir::IsHalf(StoredType(chain))) return {};
  const int inner = chain.inner.size(), outer = chain.outer.size();
  const int row_bytes =
      RoundUp(PaddedDepth(chain) * ir::SizeOf(StoredType(chain)), unit.line_bytes);
  const int columns =
      unit.reads_local_memory ? row_bytes / ir::SizeOf(StoredType(chain)) : PaddedDepth(chain);
  std::vector<ChainTiling> tilings;
  for (int passing : {64, 32}) {
    ChainTiling tiling{&form, kOwn, passing, 2, kMatrixTeam, PaddedDepth(chain)};
    tiling.local_bytes =
        row_bytes * (inner * kOwn + kBuffers * PassingMatrices(chain).size() * passing);
    const int registers = (outer * columns + inner * passing) / 2 + kRegistersBesideSums;
    if (registers > family.registers) continue;
    tiling.resident =
        std::min<int>({kMostResident, family.core_registers / (registers * tiling.GroupSize()),
                       static_cast<int>(family.core_local_memory / tiling.local_bytes)});
    if (tiling.resident > 0) tilings.push_back(tiling);
  }
  // A group that has its core to itself leaves the units idle between its products.
  std::stable_partition(tilings.begin(), tilings.end(),
                        [](const auto& x) { return x.resident > 1; });
  return tilings;
}

bool Fits(const ChainTiling& tiling, const ir::ChainNode& chain, const Target& target) {
  if (tiling.form->block() && tiling.GroupSize() > target.chip.max_group_size) return false;
  if (tiling.form->unit) {
    return tiling.local_bytes <= target.ProvenLocalBytes(*tiling.form, StoredType(chain));
  }
  return tiling.local_bytes <= target.chip.local_memory &&
         tiling.GroupSize() <= target.chip.max_group_size;
}

// The sums, scores and weights, with a margin that was read from AMD's and Intel's compilers.
Appetite AppetiteOf(const ChainTiling& tiling, const ir::ChainNode& chain) {
  constexpr int kAddresses = 32, kForEachRow = 8;
  const int inner = chain.inner.size(), outer = chain.outer.size();
  const int columns =
      (outer * PaddedDepth(chain) + (inner + outer) * tiling.passing) / kPortableTeam;
  return {tiling.item_rows * (columns + kForEachRow) + tiling.passing + kAddresses,
          tiling.GroupSize(), tiling.local_bytes};
}

std::vector<ChainTiling> Candidates(const ir::ChainNode& chain, const Target& target) {
  std::vector<ChainTiling> all;
  const ir::ProductNode sizes{chain.batch, chain.queries, chain.keys, PaddedDepth(chain)};
  if (MayUseMatrixUnits(sizes.multiplications(), StoredType(chain), target)) {
    for (const Form* form : target.family->matrix_forms) {
      if (form->chain.empty() || !form->unit->instructions.count(StoredType(chain))) continue;
      for (const ChainTiling& tiling : MatrixTilings(*form, chain, *target.family))
        all.push_back(tiling);
    }
  }
  for (const ChainTiling& tiling : PortableTilings(chain, target)) all.push_back(tiling);
  return all;
}

}  // namespace

std::string ChainTiling::Name() const {
  const std::string name = StrCat("chain ", form->name, " ", own, "x", passing);
  if (!form->block()) return name;
  return StrCat(name, " ", item_rows, "/", team, keeps_own ? " kept" : " staged");
}

int ChainTiling::GroupSize() const { return own / item_rows * team; }

int PaddedDepth(const ir::ChainNode& chain) {
  int64_t depth = 0;
  for (const ir::Value& matrix : PassingMatrices(chain)) depth = std::max(depth, matrix.dim(2));
  return RoundUp(std::min<int64_t>(depth, 2 * kMaxDepth), 16);
}

ir::Values PassingMatrices(const ir::ChainNode& chain) {
  ir::Values matrices;
  const auto add = [&](const ir::Value& matrix) {
    const auto same = [&](const ir::Value& other) { return AreSame(matrix, other); };
    if (std::none_of(matrices.begin(), matrices.end(), same)) matrices.push_back(matrix);
  };
  for (const auto& inner : chain.inner) add(inner.passing);
  for (const auto& outer : chain.outer) add(outer.passing);
  return matrices;
}

std::optional<ChainTiling> ChooseTiling(const ir::ChainNode& chain, const Target& target) {
  if (PaddedDepth(chain) > kMaxDepth) return std::nullopt;
  std::vector<ChainTiling> candidates = Candidates(chain, target);
  const auto is_too_large = [&](const ChainTiling& tiling) { return !Fits(tiling, chain, target); };
  candidates.erase(std::remove_if(candidates.begin(), candidates.end(), is_too_large),
                   candidates.end());
  const auto is_unwanted = [&](const ChainTiling& tiling) {
    return !StartsWith(tiling.Name(), target.tiling);
  };
  if (!std::all_of(candidates.begin(), candidates.end(), is_unwanted))
    candidates.erase(std::remove_if(candidates.begin(), candidates.end(), is_unwanted),
                     candidates.end());
  if (candidates.empty()) return std::nullopt;
  if (candidates[0].form->unit) return candidates[0];
  return FirstThatFits(candidates, *target.family,
                       [&](const ChainTiling& tiling) { return AppetiteOf(tiling, chain); });
}

}  // namespace tf_opencl::compiler
