// kernels/linalg/merge.cl describes the method.

#include "cc/ops/linalg/divide_and_conquer.h"

#include <algorithm>
#include <vector>

#include "cc/ops/linalg/matrices.h"
#include "cc/ops/linalg/routines.h"

namespace tf_opencl::ops {
namespace {

// From this many terms on, the lanes of a group share the search for a root.
constexpr int64_t kSharedTerms = 64;

// The parts of a matrix after some halvings. All have room for `size` columns, and some use fewer.
struct Level {
  int64_t size;
  Dims firsts, counts;

  int64_t parts() const { return firsts.size(); }
};

// From the whole down to single columns.
std::vector<Level> Halvings(int64_t columns) {
  std::vector<Level> levels = {{columns, {0}, {columns}}};
  while (levels.back().size > 1) {
    const Level& whole = levels.back();
    Level halves{CeilDiv(whole.size, 2), {}, {}};
    for (int64_t i = 0; i < whole.parts(); ++i) {
      const int64_t left = std::min(whole.counts[i], halves.size);
      halves.firsts.insert(halves.firsts.end(), {whole.firsts[i], whole.firsts[i] + left});
      halves.counts.insert(halves.counts.end(), {left, whole.counts[i] - left});
    }
    levels.push_back(halves);
  }
  return levels;
}

// Values are [parts, size]. Vectors are by rows, as [parts, at least size, size].
class Merger {
 public:
  Merger(const Value& diagonal, const Value& band, bool is_svd, bool wants_left)
      : diagonal_(diagonal), band_(band), is_svd_(is_svd), wants_left_(wants_left) {}

  // `leaves` has the value of each column when it stands alone.
  Spectrum Solve(const Value& leaves) const {
    const std::vector<Level> levels = Halvings(leaves.dim(-1));
    const Value values = Take(leaves, IntConstant(levels.back().firsts, DType::kInt32), -1);
    const Value ones = BroadcastTo(Literal(1, dtype()), {values.size(), 1, 1});
    Spectrum parts = {Reshape(values, {-1, 1}), ones, ones};
    for (auto level = levels.rbegin() + 1; level != levels.rend(); ++level) {
      parts = Merge(parts, *level);
    }
    const int64_t n = diagonal_.dim(-1);
    const auto finish = [&](const Value& vectors) {
      const Value square = Slice(vectors, {0, 0, 0}, {vectors.dim(0), n, n});
      return Flip(Reshape(square, JoinDims({diagonal_.shape(), {n}})));
    };
    return {Reshape(SliceAxis(parts.values, -1, 0, n), diagonal_.shape()),
            wants_left_ ? finish(parts.left) : Value(), finish(parts.right)};
  }

 private:
  DType dtype() const { return diagonal_.dtype(); }

  Values Stage(const char* entry, int64_t items, const Values& inputs,
               const std::vector<Routine::Output>& outputs, const Dims& sizes) const {
    Routine routine = ScalarRoutine("linalg/merge", entry, dtype(),
                                    {{"IS_SVD", is_svd_}, {"WANTS_LEFT", wants_left_}});
    routine.inputs = inputs;
    routine.outputs = outputs;
    return Run(Step(routine, items, sizes));
  }

  Value FindRoots(const Value& poles, const Value& counts) const {
    const int64_t size = poles.dim(-1);
    const bool is_shared = size >= kSharedTerms;
    Routine routine = ScalarRoutine("linalg/roots", "find_root", dtype(),
                                    {{"IS_SVD", is_svd_}, {"IS_SHARED", is_shared}});
    if (is_shared) CooperateOnSums(routine, 32, 1, dtype());
    routine.inputs = {poles, counts};
    routine.outputs = {{poles.dtype(), poles.shape()}};
    return Run(Step(routine, poles.size(), {size}))[0];
  }

  Spectrum Merge(const Spectrum& halves, const Level& level) const {
    const int64_t merges = halves.values.dim(0) / 2, half = halves.values.dim(1), size = level.size;
    const int64_t items = merges * size;
    const Dims line = {merges, size}, sizes = {size, level.parts(), half};
    const Routine::Output pairs(ComplexType(dtype()), line), ints(DType::kInt32, line);
    Dims table;
    for (int64_t i = 0; i < level.parts(); ++i) {
      table.insert(table.end(), {level.firsts[i], level.counts[i]});
    }
    const Value spans = IntConstant(table, DType::kInt32);

    const Values sorted =
        Stage("sort_terms", items, {spans, diagonal_, band_, halves.values, halves.right},
              {pairs, ints, {dtype(), {merges}}},
              JoinDims({sizes, {diagonal_.dim(-1), halves.right.dim(1)}}));
    const Values kept = Stage("deflate", merges, {spans, sorted[0]},
                              {pairs, {DType::kInt32, {merges}}, ints, pairs}, sizes);
    const Value poles = kept[0], counts = kept[1], roots = FindRoots(poles, counts);
    const Value fitted = Stage("refit", items, {poles, counts, roots}, {pairs}, {size})[0];
    const Values merged =
        Stage("combine", items,
              {spans, sorted[0], sorted[1], sorted[2], counts, kept[2], kept[3], fitted, roots},
              {{dtype(), line},
               {dtype(), {2 * merges, half, size}},
               {dtype(), {wants_left_ ? 2 * merges : 0, half, size}}},
              sizes);
    const auto weigh = [&](const Value& vectors, const Value& weights) {
      if (half == 1) return Reshape(weights, {merges, 2, size});
      const Value product = FullPrecisionMatMul(SliceAxis(vectors, 1, 0, half), weights);
      return Reshape(product, {merges, 2 * half, size});
    };
    return {merged[0], wants_left_ ? weigh(halves.left, merged[2]) : Value(),
            weigh(halves.right, merged[1])};
  }

  Value diagonal_, band_;
  bool is_svd_, wants_left_;
};

}  // namespace

Spectrum DecomposeTridiagonal(const Value& diagonal, const Value& band) {
  // Each element of the band becomes an update of rank one, which adds to the diagonal too.
  const Value leaves = diagonal - Abs(band) - PadAxis(Abs(band), -1, 1, -1);
  const Spectrum spectrum = Merger(diagonal, band, false, false).Solve(leaves);
  return {spectrum.values, spectrum.right, spectrum.right};
}

Spectrum DecomposeBidiagonal(const Value& diagonal, const Value& band, bool wants_left) {
  const Dims columns = WithDim(diagonal.shape(), diagonal.rank() - 1, diagonal.dim(-1) + 1);
  return Merger(diagonal, band, true, wants_left).Solve(Zeros(columns, diagonal.dtype()));
}

}  // namespace tf_opencl::ops
