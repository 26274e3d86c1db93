#include "cc/schedule/product/tiling.h"

#include <algorithm>

#include "cc/base/arithmetic.h"
#include "cc/base/strings.h"
#include "cc/schedule/stack.h"

namespace tf_opencl::compiler {
namespace {

// For a device whose limits admit none of its form's own.
constexpr TileShape kSmallestTile = {4, 4, 4, 4, 4, 2, 1};

// As kernels/product/pipeline.cl has them. After its ring come two slices, and tensor maps and
// mbarriers.
constexpr int kLoadingWarps = 4, kMultiplyingWarps = 8;
constexpr int kBytesAfterRing = 2 * 64 * 64 * sizeof(float) + 512;

int SumBytes(ir::DType dtype) { return std::max(4, ir::SizeOf(dtype)); }

bool MultipliesIn(const Form& form, std::string_view file) {
  return std::count(form.multiply.begin(), form.multiply.end(), file) > 0;
}

bool HasHeight(const Tiling& tiling, const Problem& problem) {
  return !problem.summed_rows || tiling.height() == problem.summed_rows;
}

// The sizes of tile that divide `size` evenly into few, or into more for the sake of balance.
std::vector<int> CpuExtents(int64_t size, int subtile) {
  std::vector<int> extents;
  for (int most = kMaxCpuTile; most >= std::max(subtile, 32); most /= 2) {
    const int extent = RoundUp(CeilDiv(size, CeilDiv(size, most / subtile * subtile)), subtile);
    if (extents.empty() || extent != extents.back()) extents.push_back(extent);
  }
  return extents;
}

std::vector<Tiling> CpuTilings(const Form& form, const Problem& problem, const Chip& chip) {
  // Two vectors across, and as many rows as the registers hold: 32 of them come with 16 lanes.
  const int floats = std::min<int>(NextPowerOfTwo(chip.vector_width), 16);
  const int subtile_n = 2 * floats / (SumBytes(problem.dtype) == 8 ? 2 : 1);
  const int subtile_m = floats == 16 ? 8 : 6;
  std::vector<Tiling> tilings;
  for (int height : CpuExtents(problem.sizes.m, subtile_m)) {
    for (int width : CpuExtents(problem.sizes.n, subtile_n)) {
      tilings.push_back({{height, width, 128, subtile_m, subtile_n, 1, 1}, &form});
    }
  }
  return tilings;
}

std::vector<Tiling> PortableTilings(const Form& form, const Problem& problem, const Chip& chip) {
  std::vector<Tiling> tilings;
  for (const TileShape& shape : form.tiles) {
    const Tiling tiling{shape, &form};
    const int sums = tiling.subtile_m * tiling.subtile_n;
    if (tiling.GroupSize() <= chip.max_group_size && HasHeight(tiling, problem) &&
        tiling.LocalBytes(problem.dtype) <= chip.local_memory &&
        (SumBytes(problem.dtype) == 4 || sums <= 32)) {
      tilings.push_back(tiling);
    }
  }
  if (tilings.empty()) {
    Tiling& smallest = tilings.emplace_back(Tiling{kSmallestTile, &form});
    if (problem.summed_rows) smallest.tile_m = smallest.subtile_m = problem.summed_rows;
  }
  return tilings;
}

bool Suits(const Tiling& tiling, ir::DType dtype, const std::array<Access, 2>& access) {
  const Access left = access[tiling.transposed], right = access[!tiling.transposed];
  if (!right.along_k && tiling.tile_n % tiling.tile_k != 0) return false;  // Panels are square.
  if (!tiling.form->unit->reads_local_memory || ir::IsHalf(dtype)) return !tiling.transposed;
  // Of 32-bit operands along their rows, the left one can pass through registers as it is. The
  // right one must be turned, so it changes places with a left one that need not be.
  if (left.along_k) return right.along_k && !tiling.transposed;
  return right.along_k || (right.width == 4 && TakesRightAlongRows(*tiling.form, dtype));
}

// The sums, their factors, and the next tiles on their way with their addresses. The margin was
// read from AMD's and Intel's compilers.
int BlockRegisters(const Tiling& tiling, const std::array<Access, 2>& access) {
  constexpr int kMargin = 20, kForEachPiece = 3;
  const Block& block = *tiling.form->block();
  int registers = tiling.subtile_m * tiling.subtile_n / tiling.form->unit->lanes +
                  tiling.subtile_n / block.rows * block.row_words + block.column_words + kMargin;
  for (int side : {0, 1}) {
    const int halves = (side ? tiling.tile_n : tiling.tile_m) * tiling.tile_k;
    const int width = access[side].width;
    // Pieces along k have rows of their own, and keep each row's place within every bound.
    const int places = access[side].along_k ? std::max(1, access[side].bounds) : 1;
    registers +=
        CeilDiv(halves / width, tiling.GroupSize()) * (CeilDiv(width, 2) + kForEachPiece + places);
  }
  return registers;
}

std::vector<Tiling> BlockTilings(const Form& form, const std::array<Access, 2>& access) {
  std::vector<Tiling> tilings;
  for (const TileShape& shape : form.tiles) {
    const Tiling tiling{shape, &form};
    if (BlockRegisters(tiling, access) <= form.block()->registers) tilings.push_back(tiling);
  }
  return tilings;
}

std::vector<Tiling> MatrixTilings(const Form& form, ir::DType dtype,
                                  const std::array<Access, 2>& access) {
  std::vector<Tiling> tilings;
  if (!form.unit->instructions.count(dtype)) return tilings;
  if (form.block()) return BlockTilings(form, access);
  for (TileShape shape : form.tiles) {
    shape.tile_k = form.unit->line_bytes / ir::SizeOf(dtype);
    for (bool transposed : {false, true}) {
      const Tiling tiling{shape, &form, transposed};
      if (Suits(tiling, dtype, access)) tilings.push_back(tiling);
    }
  }
  return tilings;
}

}  // namespace

std::string Tiling::Name() const {
  return StrCat(form->name, " ", tile_m, "x", tile_n, "x", tile_k, " ", subtile_m, "x", subtile_n,
                " s", stages, transposed ? " t" : "", " /", parts);
}

int64_t Tiling::Tiles(const ir::ProductNode& sizes) const {
  return sizes.batch * CeilDiv(sizes.m, height()) * CeilDiv(sizes.n, width());
}

int Tiling::GroupSize() const {
  if (form->kind == Form::Kind::kCpu) return 1;
  if (form->is_persistent) return (kLoadingWarps + kMultiplyingWarps) * form->unit->lanes;
  return tile_m / subtile_m * (tile_n / subtile_n) * (form->unit ? form->unit->lanes : 1);
}

int Tiling::Teams() const { return kMultiplyingWarps * subtile_m / tile_m; }

int64_t Tiling::LocalBytes(ir::DType dtype) const {
  // The rows that the kernels pad a tile with, at most.
  constexpr int kPadding = 8;
  if (form->kind == Form::Kind::kCpu) return 0;
  if (form->kind == Form::Kind::kPortable)
    return stages * tile_k * (tile_m + tile_n + kPadding) * SumBytes(dtype);
  if (const Block* block = form->block()) {
    const int slice_rows = tile_m / subtile_m * block->columns;
    return std::max<int64_t>(StackBytes(tile_m, block->column_chunk, tile_k) +
                                 StackBytes(tile_n, block->row_chunk, tile_k),
                             slice_rows * (tile_n + 4) * SumBytes(dtype));
  }
  const int ring = stages * (tile_m + tile_n) * form->unit->line_bytes;
  if (form->is_persistent) return ring + kBytesAfterRing;
  return std::max(ring, height() * (width() + kPadding) * SumBytes(dtype));
}

int64_t PartLength(int64_t k, int64_t parts) { return RoundUp(CeilDiv(k, parts), 64); }

bool SumsColumns(const Form& form) {
  return MultipliesIn(form, "product/matrix") || MultipliesIn(form, "product/portable");
}

bool TakesRightAlongRows(const Form& form, ir::DType dtype) {
  return !form.is_persistent || ir::IsHalf(dtype);
}

bool UsesSubgroups(const Tiling& tiling, ir::DType dtype, const Target& target) {
  const Subgroups& subgroups = target.subgroups;
  return subgroups.dialect && subgroups.dialect->has_free_broadcasts && SumBytes(dtype) == 4 &&
         MultipliesIn(*tiling.form, "product/portable") && tiling.GroupSize() >= subgroups.size;
}

int Sharers(const Tiling& tiling, ir::DType dtype, const Target& target) {
  const int size = target.subgroups.size;
  const bool divides = tiling.tile_n / tiling.subtile_n % size == 0 && tiling.tile_k % size == 0;
  return divides && UsesSubgroups(tiling, dtype, target) ? size : 1;
}

std::vector<Tiling> TilingsOf(const Form& form, const Problem& problem, const Chip& chip) {
  if (problem.summed_rows && !SumsColumns(form)) return {};
  if (form.is_persistent && !problem.may_persist) return {};
  if (form.unit) {
    std::vector<Tiling> tilings;
    for (const Tiling& tiling : MatrixTilings(form, problem.dtype, problem.access)) {
      if (HasHeight(tiling, problem)) tilings.push_back(tiling);
    }
    return tilings;
  }
  return (form.kind == Form::Kind::kCpu ? CpuTilings : PortableTilings)(form, problem, chip);
}

std::optional<Tiling> LargestTiling(const Form& form, ir::DType dtype, int64_t limit) {
  const Access rows{false, ir::kVectorAlignment / ir::SizeOf(dtype)};
  const Access right{!TakesRightAlongRows(form, dtype), rows.width};
  std::optional<Tiling> largest;
  for (const Tiling& tiling : MatrixTilings(form, dtype, {rows, right})) {
    const int64_t bytes = tiling.LocalBytes(dtype);
    if (bytes <= limit && (!largest || bytes > largest->LocalBytes(dtype))) largest = tiling;
  }
  return largest;
}

}  // namespace tf_opencl::compiler
