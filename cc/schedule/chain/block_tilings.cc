#include "cc/schedule/chain/block_tilings.h"

#include <algorithm>

#include "cc/base/arithmetic.h"
#include "cc/schedule/stack.h"

namespace tf_opencl::compiler {
namespace {

// Estimates what one chain's tilings take.
class Estimator {
 public:
  Estimator(const Form& form, const ir::ChainNode& chain)
      : block_(*form.unit->block),
        chain_(chain),
        peers_(form.unit->lanes / block_.columns),
        inner_(chain.inner.size()),
        outer_(chain.outer.size()),
        matrices_(PassingMatrices(chain).size()) {}

  int peers() const { return peers_; }

  int64_t LocalBytes(const ChainTiling& tiling) const {
    const int64_t own = StackBytes(tiling.own, block_.column_chunk, tiling.depth);
    int64_t rest = inner_ * StackBytes(tiling.passing, block_.row_chunk, tiling.depth) +
                   outer_ * StackBytes(tiling.depth, block_.row_chunk, tiling.passing);
    if (const int shares = tiling.team / peers_; shares > 1) {
      rest += outer_ * StackBytes(tiling.own, block_.column_chunk, tiling.passing) +
              sizeof(float) * shares * tiling.own;
    }
    return tiling.keeps_own ? std::max(own, rest) : inner_ * own + rest;
  }

  // The margin was read from AMD's and Intel's compilers.
  int Registers(const ChainTiling& tiling) const {
    constexpr int kAddresses = 40, kForEachRow = 8, kForEachLoad = 12;
    const int own = (tiling.keeps_own ? inner_ * tiling.depth / block_.depth : 1);
    const int sums = (outer_ * tiling.depth + (inner_ + outer_) * tiling.passing) / tiling.team;
    const int loads = matrices_ * CeilDiv(tiling.passing * tiling.depth / 16, tiling.GroupSize());
    return tiling.item_rows * (own * block_.column_words + sums + kForEachRow) +
           loads * kForEachLoad + 2 * block_.row_words + kAddresses;
  }

  // For the whole chain, in words that pass through local memory.
  double Cost(const ChainTiling& tiling) const {
    constexpr int kBarrier = 16, kGlobalWord = 4;
    const bool has_shares = tiling.team > peers_;
    const int tile = tiling.passing * tiling.depth, shares = tiling.team / peers_;
    const int rows = (inner_ + outer_) * tile / (block_.rows * block_.depth * shares);
    const int columns =
        (!tiling.keeps_own * inner_ * tiling.depth + has_shares * 2 * outer_ * tiling.passing) /
        block_.depth * tiling.item_rows;
    const int barriers = 2 + has_shares * (chain_.softmax ? 2 : 1);
    const double step = tiling.GroupSize() * (rows * block_.row_words +
                                              columns * block_.column_words + barriers * kBarrier) +
                        (inner_ + outer_ + kGlobalWord * matrices_) * tile / 2;
    return step * CeilDiv(chain_.own_size(), tiling.own) *
           CeilDiv(chain_.passing_size(), tiling.passing);
  }

 private:
  const Block& block_;
  const ir::ChainNode& chain_;
  const int peers_, inner_, outer_, matrices_;
};

}  // namespace

std::vector<ChainTiling> BlockTilings(const Form& form, const ir::ChainNode& chain,
                                      const Family& family) {
  const Block& block = *form.unit->block;
  const Estimator estimator(form, chain);
  std::vector<ChainTiling> tilings;
  const auto consider = [&](ChainTiling tiling) {
    const int group = tiling.GroupSize();
    tiling.local_bytes = estimator.LocalBytes(tiling);
    if (group >= 64 && group <= kMaxBlockGroup && tiling.own >= tiling.item_rows * block.columns &&
        estimator.Registers(tiling) <= block.registers &&
        family.core_local_memory / tiling.local_bytes * group >= block.least_resident) {
      tilings.push_back(tiling);
    }
  };
  for (int shares : {1, 2, 4}) {
    for (int passing : {64, 32, 16}) {
      if (passing < shares * block.rows) continue;
      const int depth = RoundUp(PaddedDepth(chain), shares * block.rows);
      for (int own : {128, 64, 32}) {
        for (int item_rows : {2, 1}) {
          for (bool keeps_own : {true, false}) {
            consider(
                {&form, own, passing, item_rows, shares * estimator.peers(), depth, keeps_own});
          }
        }
      }
    }
  }
  std::stable_sort(tilings.begin(), tilings.end(), [&](const auto& a, const auto& b) {
    return estimator.Cost(a) < estimator.Cost(b);
  });
  return tilings;
}

}  // namespace tf_opencl::compiler
