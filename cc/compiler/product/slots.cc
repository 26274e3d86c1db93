#include "cc/compiler/product/slots.h"

#include "cc/base/arithmetic.h"
#include "cc/base/strings.h"
#include "cc/compiler/codegen/expression_writer.h"
#include "cc/compiler/codegen/spelling.h"

namespace tf_opencl::compiler {
namespace {

const ir::ProductNode& ProductOf(const KernelWriter& kernel) {
  return *kernel.group().HeadAs<ir::ProductNode>();
}

int64_t Rows(const ir::ProductNode& product, int side) { return side ? product.n : product.m; }

Position Locate(const KernelWriter& kernel, IndexSpace& space, int side, const Index& batch,
                const Index& row, const Index& k) {
  const ir::ProductNode& product = ProductOf(kernel);
  Position position{batch * (Rows(product, side) * product.k) +
                    (side ? k * product.n + row : row * product.k + k)};
  const ir::Node* node = kernel.group().head->operands[side];
  for (; !kernel.IsForeign(node); node = node->operands[0]) {
    const Position inner = space.InSource(*node->As<ir::ViewNode>(), position.index);
    position.index = inner.index;
    position.never |= inner.never;
    position.bounds.insert(position.bounds.end(), inner.bounds.begin(), inner.bounds.end());
  }
  return position;
}

bool LiesInVectors(const KernelWriter& kernel, int side, VectorAxis axis, int width) {
  const ir::ProductNode& product = ProductOf(kernel);
  const int row_step = axis == VectorAxis::kRow ? width : 1, k_step = width / row_step;
  if (Rows(product, side) % row_step || product.k % k_step) return false;
  // Each lane must come out as the first one, moved along by its number.
  IndexSpace space;
  const Index batch = space.Variable("batch", product.batch);
  const Index row = space.Variable("row", Rows(product, side) / row_step) * row_step;
  const Index k = space.Variable("k", product.k / k_step) * k_step;
  std::string first;
  for (int lane = 0; lane < width; ++lane) {
    const Position position = Locate(kernel, space, side, batch, row + (row_step > 1 ? lane : 0),
                                     k + (k_step > 1 ? lane : 0));
    const Index start = position.index + -lane;
    std::string key = StrCat(start.Key(), position.never ? "never" : "");
    for (const Bound& bound : position.bounds) key += bound.Key();
    if (lane == 0) first = key;
    if (key != first || !start.StepsBy(width) || start.constant % width) return false;
  }
  return true;
}

}  // namespace

const ir::Node* OperandSource(const KernelWriter& kernel, int side) {
  const ir::Node* node = kernel.group().head->operands[side];
  while (!kernel.IsForeign(node)) node = node->operands[0];
  return node;
}

VectorAxis FindVectorAxis(const KernelWriter& kernel, int side, int width) {
  if (width == 1 || !kernel.IsAligned(OperandSource(kernel, side))) return VectorAxis::kNone;
  for (VectorAxis axis : {VectorAxis::kK, VectorAxis::kRow}) {
    if (LiesInVectors(kernel, side, axis, width)) return axis;
  }
  return VectorAxis::kNone;
}

void DeclareLocator(KernelWriter& kernel, const std::string& name, int side, VectorAxis axis,
                    int width, int tile_k) {
  const ir::ProductNode& product = ProductOf(kernel);
  const int row_step = axis == VectorAxis::kRow ? width : 1;
  const int k_step = axis == VectorAxis::kK ? width : 1;
  const int64_t rows = Rows(product, side) / row_step;
  ExpressionWriter writer(kernel, width);
  IndexSpace& space = writer.space();
  const Index batch = space.Variable("batch", product.batch);
  const Index row = space.Variable("row", rows) * row_step;

  writer.Line(StrCat("const idx whole_k = k_tile * ", tile_k / k_step, " + k;"));
  Index k = space.Variable("whole_k", product.k / k_step) * k_step;
  if (product.k % tile_k == 0) {
    // Kept apart, what depends on the tile is the same for the whole work-group.
    k = space.Variable("k", tile_k / k_step) * k_step;
    k = k + space.Variable("k_tile", product.k / tile_k) * tile_k;
  }
  const std::string row_limit = kernel.Size(rows);
  const std::string inside = writer.Let("bool", StrCat("(row < ", row_limit, ") & (whole_k < ",
                                                       kernel.Size(product.k / k_step), ")"));
  const Position position = Locate(kernel, space, side, batch, row, k);
  writer.Line(StrCat("*offset = ", writer.Spell(position.index), ";"));
  writer.Line(StrCat("return ", writer.Guard(position, inside), ";"));
  kernel.Declare(StrCat("INLINE bool ", name,
                        "(SLOT_PARAMETERS, idx batch, idx row, idx k_tile, idx k, idx* offset) {\n",
                        writer.code(), "}"));
}

void DeclareEpilogue(KernelWriter& kernel, int width) {
  const ir::Node* head = kernel.group().head;
  const ir::ProductNode& product = ProductOf(kernel);
  ExpressionWriter writer(kernel, width);
  IndexSpace& space = writer.space();
  Index index = space.Variable("batch", product.parts * product.batch) * (product.m * product.n);
  index = index + space.Variable("m", product.m) * product.n;
  index = index + space.Variable("n", product.n / width) * width;
  std::string parameters;
  for (int lane = 0; lane < width; ++lane) {
    const std::string name = writer.NewName();
    StrAppend(parameters, ", ", RegisterTypeName(head->dtype), " ", name);
    writer.Define(head, index + lane, name);
  }
  writer.Store(kernel.group().stored, index, width);
  kernel.Declare(StrCat("INLINE void epilogue(SLOT_PARAMETERS, idx batch, idx m, idx n", parameters,
                        ") {\n", writer.code(), "}"));
}

}  // namespace tf_opencl::compiler
