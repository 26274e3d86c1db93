// Puts a product's kernel together from its form's skeletons, two locators and the epilogue.

#include <algorithm>
#include <string>

#include "cc/base/arithmetic.h"
#include "cc/base/strings.h"
#include "cc/codegen/epilogue.h"
#include "cc/codegen/kernels.h"
#include "cc/codegen/locator.h"
#include "cc/codegen/skeleton.h"
#include "cc/codegen/spelling.h"
#include "cc/codegen/wgmma.h"
#include "cc/schedule/product/choice.h"

namespace tf_opencl::compiler {
namespace {

// Returns the number of tiles.
int64_t OfferGrid(KernelWriter& kernel, SkeletonWriter& skeleton, const ir::ProductNode& sizes,
                  const Tiling& tiling) {
  // The tiles in flight should cover a square.
  const int64_t most = tiling.form->is_persistent && tiling.width() > tiling.height() ? 8 : 16;
  const int64_t down = CeilDiv(sizes.m, tiling.height()), across = CeilDiv(sizes.n, tiling.width());
  // Bands that divide the columns leave no work-group without a tile.
  int64_t band_tiles = CeilDiv(across, CeilDiv(across, most));
  for (int64_t tiles = band_tiles; 4 * tiles >= most; --tiles) {
    if (across % tiles != 0) continue;
    band_tiles = tiles;
    break;
  }
  const int64_t bands = CeilDiv(across, band_tiles);
  skeleton.OfferDivisor("BAND_TILES", band_tiles);
  skeleton.OfferDivisor("TILES_DOWN", down);
  skeleton.OfferDivisor("BANDS", bands);
  skeleton.OfferDivisor("BATCHES", sizes.batch);
  skeleton.Offer("SIZE_M", kernel.Size(sizes.m));
  skeleton.Offer("SIZE_N", kernel.Size(sizes.n));
  skeleton.Offer("SIZE_K", kernel.Size(sizes.k));
  skeleton.Offer("K_PER_PART", kernel.Size(PartLength(sizes.k, sizes.parts)));
  return sizes.parts * sizes.batch * bands * down * band_tiles;
}

bool IsStacked(const KernelWriter& kernel, int side) {
  return !kernel.IsForeign(OperandOf(kernel.graph(), kernel.group(), side).source());
}

// Returns the number of work-groups: one for each core, or several in turn if they would last long.
int64_t OfferPersistentGrid(KernelWriter& kernel, SkeletonWriter& skeleton,
                            const ir::ProductNode& sizes, const Tiling& tiling, int64_t tiles) {
  constexpr int64_t kMostSteps = 1 << 14;
  const int64_t steps = CeilDiv(PartLength(sizes.k, sizes.parts), tiling.tile_k);
  const int64_t cores = kernel.target().chip.cores;
  const int64_t groups = std::min(tiles, cores * CeilDiv(tiles * steps, cores * kMostSteps));
  skeleton.Offer("TILES", kernel.Size(tiles));
  skeleton.Offer("GROUPS", kernel.Size(groups));
  skeleton.Offer("CORES", cores);
  skeleton.Offer("MAPS_FOR_CORE",
                 2 * (IsStacked(kernel, 0) || IsStacked(kernel, 1) ? sizes.batch : 1));
  return groups;
}

void OfferTiling(KernelWriter& kernel, SkeletonWriter& skeleton, const Tiling& tiling) {
  const bool is_cpu = tiling.form->kind == Form::Kind::kCpu;
  skeleton.Offer("TILE_M", is_cpu ? kernel.Size(tiling.tile_m) : StrCat(tiling.tile_m));
  skeleton.Offer("TILE_N", is_cpu ? kernel.Size(tiling.tile_n) : StrCat(tiling.tile_n));
  skeleton.Offer("TILE_K", tiling.tile_k);
  skeleton.Offer("SUBTILE_M", tiling.subtile_m);
  skeleton.Offer("SUBTILE_N", tiling.subtile_n);
  skeleton.Offer("TRANSPOSED", int{tiling.transposed});
  skeleton.Offer("STAGES", tiling.stages);
  skeleton.Offer("RESIDENT_GROUPS", tiling.resident);
  skeleton.Offer("MAX_TILE", kMaxCpuTile);
  skeleton.Offer("LANES", tiling.subtile_n / 2);
}

// The results that one call of the epilogue takes.
struct StoreShape {
  int rows;
  int row_step;
  int width;  // Divides n.
};

StoreShape OfferStores(SkeletonWriter& skeleton, const Group& group, const Problem& problem,
                       const Tiling& tiling) {
  // Beyond this, copies of the epilogue cost more to build than they save.
  constexpr int kShortCost = 24;
  const ir::ProductNode& sizes = problem.sizes;
  const bool is_short = problem.epilogue_cost <= kShortCost;
  const bool stores_halves =
      std::any_of(group.stored.begin(), group.stored.end(),
                  [](const ir::Node* node) { return ir::IsHalf(node->dtype); });

  // A CPU's compiler vectorises the loop around the epilogue by itself.
  StoreShape shape{1, 1, 1};
  if (tiling.form->kind != Form::Kind::kCpu)
    shape = {is_short ? 4 : 2, 1, sizes.n % 4 == 0 ? 4 : 1};
  const bool is_staged = tiling.form->kind == Form::Kind::kPortable;
  if (tiling.form->unit && !is_staged && stores_halves && sizes.n % 8 == 0) shape.width = 8;
  if (tiling.form->block()) {
    shape.rows /= 2;  // Most of the sums are still in registers.
  } else if (tiling.form->unit && is_staged) {
    shape.rows = 2;  // What a lane has side by side.
  } else if (tiling.form->is_persistent) {
    shape.row_step = 16 / shape.rows;  // Within a warp's rows.
  } else if (tiling.form->unit) {
    shape.row_step = tiling.height() / shape.rows;
  }
  skeleton.Offer("EPILOGUE_IS_SHORT", int{is_short});
  skeleton.Offer("STORE_ROWS", shape.rows);
  skeleton.Offer("STORE_WIDTH", shape.width);
  return shape;
}

// The epilogue takes the results from (m, n) on, row by row. That first one must exist; later rows
// need not. `plane` counts through the batch for each part of k.
void DeclareEpilogue(Epilogue& epilogue, const ir::ProductNode& product, StoreShape shape) {
  ExpressionWriter& writer =
      epilogue.Open({{kIndex, "plane"}, {kIndex, "m"}, {kIndex, "n"}}, {"SUM"});
  IndexSpace& space = writer.space();
  writer.Add(Definition{{kIndex, "column"}, StrCat("(uidx)n / ", shape.width)});
  const Index start =
      space.Variable("plane", product.parts * product.batch) * (product.m * product.n) +
      space.Variable("column", product.n / shape.width) * shape.width;

  if (product.m == 1) shape.rows = 1;  // Else all rows would get the same index.
  std::vector<Epilogue::Row> rows = {{start + space.Variable("m", product.m) * product.n, ""}};
  for (int row = 1; row < shape.rows; ++row) {
    const std::string m = StrCat("m + ", row * shape.row_step);
    const std::string nearest = writer.Let(kIndex, StrCat("min(", m, ", SIZE_M - 1)"));
    rows.push_back({start + space.Variable(nearest, product.m) * product.n, m + " < SIZE_M"});
  }
  epilogue.Close(rows);
}

// The work-items that have the same columns of a tile.
int TeamOf(const Tiling& tiling, StoreShape shape) {
  if (!tiling.form->unit) return tiling.tile_m / tiling.subtile_m;
  return std::min(tiling.GroupSize() / (tiling.width() / shape.width), shape.row_step);
}

void IncludeLoader(KernelWriter& kernel, SkeletonWriter& skeleton, const Tiling& tiling, int side,
                   Access access) {
  const bool is_left = side == tiling.transposed;
  const std::string suffix = is_left ? "_a" : "_b";
  access.width = std::min(access.width, tiling.tile_k);
  const ProductOperand operand = OperandOf(kernel.graph(), kernel.group(), side);
  Parameters own = {{"FN(name)", "name##" + suffix},
                    {"IS_LEFT", StrCat(int{is_left})},
                    {"ROWS", is_left ? "TILE_M" : "TILE_N"},
                    {"WIDTH", StrCat(access.width)},
                    {"ALONG_K", StrCat(int{access.along_k})}};
  if (tiling.form->is_persistent) {
    const Strides strides = *operand.FindStrides(access);
    DeclareData(kernel, operand, suffix);
    own.insert({{"OFFSET", kernel.Size(strides.offset)},
                {"LINE_STRIDE", kernel.Size(strides.line)},
                {"BATCH_STRIDE", kernel.Size(strides.batch)},
                {"SIZE_ROWS", side ? "SIZE_N" : "SIZE_M"},
                {"IS_STACKED", StrCat(int{IsStacked(kernel, side)})}});
  } else {
    DeclareLocator(kernel, operand, access, suffix);
  }
  skeleton.Include(tiling.form->loader, own);
}

}  // namespace

KernelCode WriteProductKernel(KernelWriter& kernel) {
  const Problem problem = ProblemOf(kernel.graph(), kernel.group(), kernel.target());
  const Tiling tiling = ChooseTiling(problem, kernel.target(), /*may_split=*/false);
  const Form& form = *tiling.form;
  const int left = tiling.transposed, right = !left;
  // Signed overflow is undefined, and the bits are the same without a sign.
  const ir::DType sum = ir::IsInteger(problem.dtype)
                            ? ir::UnsignedType(std::max(4, ir::SizeOf(problem.dtype)))
                            : problem.dtype;
  SkeletonWriter skeleton(kernel);
  skeleton.Offer("STORED", StorageType(problem.dtype));
  skeleton.Offer("SUM", RegisterType(sum));
  skeleton.Offer("WIDEN(x)",
                 StrCat("(", RegisterType(sum), ")", FromStorage("(x)", problem.dtype)));
  OfferTiling(kernel, skeleton, tiling);
  if (UsesSubgroups(tiling, problem.dtype, kernel.target()))
    kernel.UseSubgroups(tiling.GroupSize());
  skeleton.Offer("SHARERS", Sharers(tiling, problem.dtype, kernel.target()));
  int64_t groups = OfferGrid(kernel, skeleton, problem.sizes, tiling);
  if (form.is_persistent)
    groups = OfferPersistentGrid(kernel, skeleton, problem.sizes, tiling, groups);
  if (form.unit) skeleton.OfferUnit(*form.unit, problem.dtype);
  if (form.unit && form.unit->reads_local_memory) {
    for (bool in_registers : {false, true}) {
      OfferWgmma(skeleton, in_registers ? "MULTIPLY_REGISTERS" : "MULTIPLY_DESCRIBED", *form.unit,
                 problem.dtype, tiling.subtile_n,
                 {in_registers, problem.access[left].along_k, problem.access[right].along_k});
    }
  }

  const StoreShape stores = OfferStores(skeleton, kernel.group(), problem, tiling);
  Epilogue epilogue(kernel, skeleton, stores.width);
  DeclareEpilogue(epilogue, problem.sizes, stores);
  const int team = problem.summed_rows ? TeamOf(tiling, stores) : 0;
  skeleton.Offer("TALLY_TEAM", team);
  skeleton.Include("product/tile");
  skeleton.IncludeLayout(form, tiling.LocalBytes(problem.dtype));
  for (int side : {left, right})
    IncludeLoader(kernel, skeleton, tiling, side, problem.access[side]);
  skeleton.Include(form.multiply);
  const Grid grid{
      groups, tiling.GroupSize(),
      std::max(tiling.LocalBytes(problem.dtype), epilogue.TallyBytes(team, tiling.width())),
      form.local_alignment};
  if (form.is_persistent)
    return skeleton.Finish("product", "compute_tiles", "group", form, grid, 1);
  return skeleton.Finish("product", "compute_tile", "find_tile(KERNEL_ARGUMENTS, group)", form,
                         grid, tiling.resident);
}

}  // namespace tf_opencl::compiler
