#include "cc/schedule/stencil.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <string>
#include <utility>

#include "cc/base/arithmetic.h"
#include "cc/base/strings.h"

namespace tf_opencl::compiler {
namespace {

using Direction = ir::ConvolutionNode::Direction;

constexpr int kGroupSize = 128, kMostStripsInPart = 64;

Stencil::Axis AxisOf(const ir::Window& window, int axis, Direction direction) {
  if (axis < 0) return {1, 1, 0, 1, 1, 1};
  const int taps = window.taps[axis], stride = window.strides[axis];
  if (direction == Direction::kInput)
    return {
        window.output[axis], window.input[axis], taps - 1 - window.before[axis], taps, 1, stride};
  return {window.input[axis], window.output[axis], window.before[axis], taps, stride, 1};
}

// The pixels that a step loads, and the values that it keeps of each.
int64_t Loads(const Stencil& stencil, const StencilTiling& tiling) {
  const Stencil::Axis& across = stencil.across;
  return stencil.down.stride *
         CeilDiv((tiling.strip - 1) * across.stride + across.taps, across.spread);
}
int64_t ValuesPerLoad(const Stencil& stencil, const StencilTiling& tiling) {
  return stencil.depth * CeilDiv(tiling.lanes, stencil.group_outputs);
}

// With a margin for addresses and the epilogue, which was read from the vendors' compilers.
int64_t Registers(const Stencil& stencil, const StencilTiling& tiling) {
  constexpr int kMargin = 36;
  return tiling.lanes * (stencil.down.taps * stencil.across.taps * stencil.depth +
                         stencil.LiveRows() * tiling.strip) +
         Loads(stencil, tiling) * (ValuesPerLoad(stencil, tiling) + 1) + kMargin;
}

// For one row of all channels, beyond the multiplications that any tiling needs.
double Instructions(const Stencil& stencil, const StencilTiling& tiling) {
  constexpr int kPerAccess = 6, kPerValue = 2, kPerStep = 24;
  const double multiplications = 1.0 * stencil.down.taps * stencil.across.taps * stencil.depth /
                                 stencil.across.spread * tiling.lanes * tiling.strip;
  const int64_t step =
      Loads(stencil, tiling) * (kPerAccess + kPerValue * ValuesPerLoad(stencil, tiling)) +
      stencil.down.spread * tiling.strip * (kPerAccess + kPerValue * tiling.lanes) + kPerStep;
  const bool is_ragged = stencil.across.output % tiling.strip != 0;
  return (multiplications + step) * (is_ragged ? 1.15 : 1) *
         CeilDiv(stencil.across.output, tiling.strip) / tiling.lanes;
}

std::string NameOf(const StencilTiling& tiling) {
  return StrCat("stencil ", tiling.lanes, "x", tiling.strip, " /");
}

std::optional<StencilTiling> ChooseStrip(const Stencil& stencil, const Target& target) {
  const int64_t channels = stencil.groups * stencil.group_outputs;
  // A small filter waits for memory, which takes many resident work-items to hide. A
  // large one has arithmetic to hide it with.
  constexpr int kSmallFilter = 16;
  const bool is_small = stencil.down.taps * stencil.across.taps * stencil.depth <= kSmallFilter;
  // GCN takes more than the margin for the addresses of a long strip.
  const int spare = target.family->lanes == 64 ? 8 : 0;
  const int most_registers = std::min(target.family->registers - spare, is_small ? 128 : 168);
  std::optional<StencilTiling> best;
  for (int lanes : {4, 2, 1}) {
    if (channels % lanes != 0) continue;
    // The lanes are whole groups, or lie in one.
    if (lanes % stencil.group_outputs != 0 && stencil.group_outputs % lanes != 0) continue;
    for (int strip : {16, 8, 7, 6, 5, 4, 3, 2}) {
      if (strip % stencil.across.spread != 0) continue;
      const StencilTiling tiling{lanes, strip};
      if (StartsWith(target.tiling, NameOf(tiling))) return tiling;
      if (Registers(stencil, tiling) > most_registers) continue;
      if (!best || Instructions(stencil, tiling) < Instructions(stencil, *best)) best = tiling;
    }
  }
  return best;
}

// Gives a work-group its width and its team. Neighbours should read whole lines of the cache, and
// few work-items should be spare.
void FormGroups(const Stencil& stencil, int vector_bytes, int group_size, StencilTiling& tiling) {
  constexpr int kSectorBytes = 32;
  const int64_t vectors = stencil.groups * stencil.group_outputs / tiling.lanes;
  double least = INFINITY;
  for (int width = std::min<int64_t>(vectors, group_size); width > 0; --width) {
    const int64_t turns = CeilDiv(tiling.part_patches, group_size / width);
    const int bytes = width * vector_bytes;
    const bool is_whole = bytes % kSectorBytes == 0;
    const bool is_dense = width == vectors || (is_whole && bytes > kSectorBytes);
    const double scatter = is_dense ? 0 : (is_whole ? 0.5 : 2.0) * kSectorBytes / bytes;
    const double cost = CeilDiv(vectors, width) * turns * (1 + scatter);
    if (cost > least) continue;  // Of equals, the narrower gives more work-groups.
    least = cost;
    tiling.width = width;
    tiling.team = CeilDiv(tiling.part_patches, turns);
  }
  tiling.group_size = group_size;
}

// A part is whole bands unless they are very wide, and has patches enough for a team.
void CutIntoParts(const Stencil& stencil, int64_t band_rows, StencilTiling& tiling) {
  const int64_t vectors = stencil.groups * stencil.group_outputs / tiling.lanes;
  const int64_t team = kGroupSize / std::clamp<int64_t>(vectors & -vectors, 8, 32);
  tiling.band_rows = band_rows;
  tiling.bands = CeilDiv(stencil.down.output, band_rows);
  tiling.part_patches = std::max(team, kGroupSize / vectors);
  if (tiling.strips > kMostStripsInPart) return;
  int64_t bands = CeilDiv(tiling.part_patches, tiling.strips);
  while (stencil.images * tiling.bands % bands != 0 &&
         2 * bands * tiling.strips > tiling.part_patches) {
    --bands;
  }
  tiling.part_patches = bands * tiling.strips;
}

// Short bands spread the work evenly over the cores, but each begins with steps that end no row.
int64_t ChooseBandRows(const Stencil& stencil, int vector_bytes, StencilTiling tiling,
                       const Target& target) {
  constexpr double kUnequalBands = 1.15;
  constexpr int64_t kLongest = 64;
  if (StartsWith(target.tiling, NameOf(tiling))) {
    if (const int rows = std::atoi(&target.tiling[NameOf(tiling).size()]); rows > 0) return rows;
  }
  const int64_t height = stencil.down.output;
  const int64_t vectors = stencil.groups * stencil.group_outputs / tiling.lanes;
  const double resident =
      1.0 * target.family->core_registers / Registers(stencil, tiling) / kGroupSize;
  std::pair<double, int64_t> best = {INFINITY, 0};
  for (int64_t rows = 1; rows <= std::min(height, kLongest); ++rows) {
    CutIntoParts(stencil, rows, tiling);
    FormGroups(stencil, vector_bytes, kGroupSize, tiling);
    const int64_t groups = tiling.Parts(stencil) * CeilDiv(vectors, tiling.width);
    const int64_t steps =
        (rows + stencil.LiveRows() - 1) * CeilDiv(tiling.part_patches, tiling.team);
    const double time = (steps + 1) * (CeilDiv(groups, target.chip.cores) + resident / 2);
    best = std::min(best, {time * (height % rows == 0 ? 1 : kUnequalBands), rows});
  }
  return best.second;
}

}  // namespace

std::optional<Stencil> Stencil::Of(const ir::ConvolutionNode& convolution) {
  constexpr int64_t kMostTaps = 256, kLongestStride = 4;
  const ir::Window& window = convolution.window;
  if (window.rank() > 2) return std::nullopt;
  for (int axis = 0; axis < window.rank(); ++axis) {
    if (window.Span(axis) != window.taps[axis] || window.taps[axis] > kMostTaps ||
        window.strides[axis] > kLongestStride) {
      return std::nullopt;
    }
  }
  const Direction direction = convolution.direction;
  Stencil stencil{convolution.batch,
                  convolution.groups,
                  convolution.channels / convolution.groups,
                  convolution.features / convolution.groups,
                  AxisOf(window, window.rank() - 2, direction),
                  AxisOf(window, window.rank() - 1, direction)};
  if (direction == Direction::kInput) std::swap(stencil.depth, stencil.group_outputs);
  // Where rows don't meet, the images are one tall one, and a filter in registers serves many.
  Axis& down = stencil.down;
  if (down.taps * down.stride * down.spread == 1 && down.before == 0 && down.input == down.output)
    down.input = down.output *= std::exchange(stencil.images, 1);
  return stencil;
}

int Stencil::LiveRows() const {
  return std::max<int>(CeilDiv(down.taps, down.stride), down.spread);
}

int64_t StencilTiling::Parts(const Stencil& stencil) const {
  return CeilDiv(Patches(stencil), part_patches);
}

int64_t StencilTiling::PartLength(const Stencil& stencil) const {
  const bool is_even = part_patches % strips == 0 && Patches(stencil) % part_patches == 0 &&
                       stencil.down.output % band_rows == 0;
  return is_even ? part_patches / strips * band_rows * stencil.across.output : 0;
}

std::optional<StencilTiling> ChooseTiling(const ir::ConvolutionNode& convolution, ir::DType dtype,
                                          const Target& target) {
  const std::optional<Stencil> stencil = Stencil::Of(convolution);
  std::optional<StencilTiling> tiling = stencil ? ChooseStrip(*stencil, target) : std::nullopt;
  if (!tiling) return std::nullopt;
  tiling->strips = CeilDiv(stencil->across.output, tiling->strip);
  const int vector_bytes = tiling->lanes * ir::SizeOf(dtype);
  CutIntoParts(*stencil, ChooseBandRows(*stencil, vector_bytes, *tiling, target), *tiling);
  FormGroups(*stencil, vector_bytes, std::min(target.group_size, kGroupSize), *tiling);
  return tiling;
}

}  // namespace tf_opencl::compiler
