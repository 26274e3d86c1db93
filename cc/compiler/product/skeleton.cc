#include "cc/compiler/product/skeleton.h"

#include <algorithm>
#include <string>

#include "cc/base/arithmetic.h"
#include "cc/base/strings.h"
#include "cc/compiler/codegen/spelling.h"
#include "cc/compiler/kernel_sources.h"
#include "cc/compiler/product/ptx.h"
#include "cc/compiler/product/slots.h"
#include "cc/ir/routine.h"

namespace tf_opencl::compiler {
namespace {

// The swizzle of the matrix units repeats after this many bytes, and must start at a multiple.
constexpr int kSwizzleBytes = 1024;

template <typename T>
void Define(KernelWriter& kernel, const std::string& name, const T& value) {
  kernel.Declare(StrCat("#define ", name, " ", value));
}

void Include(KernelWriter& kernel, const std::string& name) {
  kernel.Declare(KernelSource(StrCat("product/", name, ".cl")));
}

void DefineDivisor(KernelWriter& kernel, const std::string& name, int64_t divisor) {
  Define(kernel, name, kernel.Size(divisor));
  Define(kernel, StrCat("OVER_", name, "(n)"), kernel.Quotient("n", name, divisor));
}

// Returns the number of work-groups.
int64_t DefineGrid(KernelWriter& kernel, const ir::ProductNode& sizes, const Tiling& tiling) {
  constexpr int64_t kMostBandTiles = 16;
  const int64_t down = CeilDiv(sizes.m, tiling.height()), across = CeilDiv(sizes.n, tiling.width());
  // Bands that divide the columns leave no work-group without a tile.
  int64_t band_tiles = CeilDiv(across, CeilDiv(across, kMostBandTiles));
  for (int64_t tiles = band_tiles; 4 * tiles >= kMostBandTiles; --tiles) {
    if (across % tiles != 0) continue;
    band_tiles = tiles;
    break;
  }
  const int64_t bands = CeilDiv(across, band_tiles);
  DefineDivisor(kernel, "BAND_TILES", band_tiles);
  DefineDivisor(kernel, "TILES_DOWN", down);
  DefineDivisor(kernel, "BANDS", bands);
  DefineDivisor(kernel, "BATCHES", sizes.batch);
  Define(kernel, "SIZE_M", kernel.Size(sizes.m));
  Define(kernel, "SIZE_N", kernel.Size(sizes.n));
  Define(kernel, "SIZE_K", kernel.Size(sizes.k));
  Define(kernel, "K_PER_SHARE", kernel.Size(ShareLength(sizes.k, sizes.parts)));
  return sizes.parts * sizes.batch * bands * down * band_tiles;
}

void DefineTiling(KernelWriter& kernel, const Tiling& tiling) {
  const bool is_cpu = tiling.form == Form::kCpu;
  Define(kernel, "TILE_M", is_cpu ? kernel.Size(tiling.tile_m) : StrCat(tiling.tile_m));
  Define(kernel, "TILE_N", is_cpu ? kernel.Size(tiling.tile_n) : StrCat(tiling.tile_n));
  Define(kernel, "TILE_K", tiling.tile_k);
  Define(kernel, "PART_M", tiling.part_m);
  Define(kernel, "PART_N", tiling.part_n);
  Define(kernel, "TRANSPOSED", int{tiling.transposed});
  if (is_cpu) {
    Define(kernel, "MAX_TILE", kMaxCpuTile);
    Define(kernel, "LANES", tiling.part_n / 2);
  } else if (UsesMatrixUnits(tiling.form)) {
    Define(kernel, "STAGES", tiling.stages);
    Define(kernel, "RESIDENT_GROUPS", tiling.resident);
    Define(kernel, "UNITS_READ_LOCAL_MEMORY", int{tiling.form == Form::kWgmma});
  }
}

void DefineEpilogue(KernelWriter& kernel, const ir::ProductNode& sizes, const Tiling& tiling) {
  // Beyond this, copies of the epilogue cost more to build than they save.
  constexpr int kShortCost = 24;
  const Group& group = kernel.group();
  int cost = 0;
  for (const ir::Node* member : group.members) {
    if (kernel.graph().anchors.Contains(member))
      cost += kernel.graph().anchors.ExpressionOf(member).cost;
  }
  const bool is_short = cost <= kShortCost;
  const bool stores_halves =
      std::any_of(group.stored.begin(), group.stored.end(),
                  [](const ir::Node* node) { return ir::IsHalf(node->dtype); });

  // A CPU's compiler vectorises the loop around the epilogue by itself.
  StoreShape shape{1, 1, 1};
  if (tiling.form != Form::kCpu) shape = {is_short ? 4 : 2, 1, sizes.n % 4 == 0 ? 4 : 1};
  if (UsesMatrixUnits(tiling.form)) {
    shape.row_step = tiling.height() / shape.rows;
    if (stores_halves && sizes.n % 8 == 0) shape.width = 8;
  }
  Define(kernel, "EPILOGUE_IS_SHORT", int{is_short});
  Define(kernel, "STORE_ROWS", shape.rows);
  Define(kernel, "STORE_WIDTH", shape.width);
  DeclareEpilogue(kernel, shape);
}

void IncludeLoader(KernelWriter& kernel, const std::string& file, const ProductOperand& operand,
                   Access access, bool is_left) {
  const std::string suffix = is_left ? "_a" : "_b";
  DeclareLocator(kernel, operand, access, suffix);
  kernel.Declare(StrCat("enum { is_left", suffix, " = ", int{is_left}, " };"));
  Define(kernel, "FN(name)", "name##" + suffix);
  Define(kernel, "ROWS", is_left ? "TILE_M" : "TILE_N");
  Define(kernel, "WIDTH", access.width);
  Define(kernel, "ALONG_K", int{access.along_k});
  Include(kernel, file);
  kernel.Declare("#undef FN\n#undef ROWS\n#undef WIDTH\n#undef ALONG_K");
}

}  // namespace

KernelCode FillSkeleton(KernelWriter& kernel, const Problem& problem, const Tiling& tiling,
                        const std::array<const ir::Node*, 2>& sources) {
  const bool uses_units = UsesMatrixUnits(tiling.form);
  const std::string family = uses_units ? "matrix" : Name(tiling.form);
  // Signed overflow is undefined, and the bits are the same without a sign.
  const ir::DType sum = ir::IsInteger(problem.dtype)
                            ? ir::UnsignedType(std::max(4, ir::SizeOf(problem.dtype)))
                            : problem.dtype;
  Define(kernel, "STORED", ir::StorageTypeName(problem.dtype));
  Define(kernel, "SUM", RegisterTypeName(sum));
  Define(kernel, "WIDEN(x)", "(SUM)" + FromStorage("(x)", problem.dtype));
  DefineTiling(kernel, tiling);
  const int64_t groups = DefineGrid(kernel, problem.sizes, tiling);
  DefineEpilogue(kernel, problem.sizes, tiling);
  Include(kernel, "tile");

  const int left = tiling.transposed, right = !left;
  if (uses_units) Include(kernel, "matrix_layout");
  for (int side : {left, right}) {
    Access access = problem.access[side];
    access.width = std::min(access.width, tiling.tile_k);
    IncludeLoader(kernel, family + "_loader", {kernel.group().head, side, sources[side]}, access,
                  side == left);
  }
  if (uses_units) {
    kernel.Declare(
        InstructionMacros(tiling, problem.dtype, problem.access[left], problem.access[right]));
    Include(kernel, "multiply_" + Name(tiling.form));
  }
  Include(kernel, family);

  KernelCode code = kernel.Finish(
      "product_" + Name(tiling.form),
      "  compute_tile(SLOT_ARGUMENTS, find_tile(SLOT_ARGUMENTS, group), (__local uchar*)shared);\n",
      groups, tiling.GroupSize(), tiling.LocalBytes(problem.dtype),
      uses_units ? kSwizzleBytes : 4 * sizeof(double));
  if (uses_units) code.body.binary_edits = BinaryEdits(tiling);
  code.batchable = false;
  return code;
}

}  // namespace tf_opencl::compiler
