// Rows of an odd length, such as a vocabulary of 50,257, can be loaded only an element at a time.
// Where a product reads them often enough, it gets a copy whose rows are whole vectors. It gets
// a transposed copy where that spares its loader the same work.

#include <algorithm>
#include <array>
#include <unordered_set>

#include "cc/base/arithmetic.h"
#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/passes/crops.h"
#include "cc/passes/passes.h"
#include "cc/schedule/product/choice.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;
using ir::Value;

constexpr int kNarrowBytes = 4;

bool IsWorthCopying(const Node* product, const Problem& problem, int side, const Target& target) {
  const Node* operand = product->operands[side];
  const bool repeats_elements = ir::UnderViews(operand)->size < operand->size;
  return problem.access[side].width * ir::SizeOf(problem.dtype) <= kNarrowBytes &&
         (side ? problem.sizes.m : problem.sizes.n) >= target.family->costs.least_copied_uses &&
         !repeats_elements && target.MayStoreExtra(operand->bytes());
}

// Undoes a swap instead of adding one, so that products which read a matrix each way round come to
// the same copy.
Value Transposed(const Value& x) {
  const Node* node = x.node();
  if (node->As<ir::ViewNode>() && node->operands[0]->size == node->size) {
    const Value source(node->operands[0], {x.dim(0), x.dim(2), x.dim(1)});
    if (SwapAxes(source, 1, 2).node() == node) return source;
  }
  return SwapAxes(x, 1, 2);
}

Value WithWholeVectors(const Value& x, Crops& crops) {
  const int64_t width = ir::kVectorAlignment / ir::SizeOf(x.dtype());
  return Materialize(crops.Padded(x, RoundUp(x.dim(2), width)));
}

const Node* Padded(const Node* product, Crops& crops, const Target& target) {
  const ir::ProductNode& sizes = *product->As<ir::ProductNode>();
  if (sizes.multiplications() < target.family->costs.least_copied_work) return product;
  const Problem problem = ProblemOf(product, target);
  std::array<Value, 2> operands = {Value(product->operands[0], {sizes.batch, sizes.m, sizes.k}),
                                   Value(product->operands[1], {sizes.batch, sizes.k, sizes.n})};
  for (int side : {0, 1}) {
    if (!IsWorthCopying(product, problem, side, target)) continue;
    Value& x = operands[side];
    const bool is_upright = problem.access[side].along_k == (side == 0);
    x = is_upright ? WithWholeVectors(x, crops)
                   : Transposed(WithWholeVectors(Transposed(x), crops));
  }
  const auto& [a, b] = operands;
  const int64_t k = std::max(a.dim(2), b.dim(1));
  const auto multiply = sizes.in_full_precision ? ir::FullPrecisionMatMul : ir::MatMul;
  const Value result = multiply(PadAxis(a, 2, 0, k - a.dim(2)), PadAxis(b, 1, 0, k - b.dim(1)));
  if (result.dim(1) == sizes.m) return crops.Add(result, sizes.n);
  return Slice(result, {0, 0, 0}, {sizes.batch, sizes.m, sizes.n}).node();
}

// A unit that reads local memory takes 32-bit operands only along k. If neither lies that way, the
// loader would turn each tile anew for each of its uses.
const Node* WithOneOperandTurned(const Node* product, const Target& target) {
  const ir::ProductNode& sizes = *product->As<ir::ProductNode>();
  const Costs& costs = target.family->costs;
  if (sizes.multiplications() < costs.least_copied_work) return product;
  const Problem problem = ProblemOf(product, target);
  const int side = sizes.n < sizes.m;
  const Node* operand = product->operands[side];
  if (problem.dtype != ir::DType::kFloat32 || problem.access[0].along_k ||
      problem.access[1].along_k || std::max(sizes.m, sizes.n) < 2 * costs.least_copied_uses ||
      sizes.k % 4 != 0 || ir::UnderViews(operand)->size < operand->size ||
      !target.MayStoreExtra(operand->bytes())) {
    return product;
  }
  const MatrixUnit* unit = ChooseTiling(problem, target, /*may_split=*/true).form->unit;
  if (!unit || !unit->reads_local_memory) return product;
  ir::Nodes operands = product->operands;
  const Value matrix(operand, {sizes.batch, side ? sizes.k : sizes.m, side ? sizes.n : sizes.k});
  operands[side] =
      (side ? Transposed(Materialize(Transposed(matrix))) : Materialize(matrix)).node();
  return ir::AddNode(sizes, product->dtype, product->size, operands);
}

// A cast that stays next to its product is done before the result is stored.
const Node* CastBeforeCropping(const Node* cast) {
  const Node* crop = cast->operands[0];
  const Value whole(crop->operands[0], {crop->operands[0]->size});
  return ir::AddNode(crop->detail, cast->dtype, crop->size, {Cast(whole, cast->dtype).node()});
}

}  // namespace

ir::Nodes PadProducts(const ir::Nodes& roots, const Target& target) {
  if (!target.is_gpu()) return roots;
  Crops crops;
  std::unordered_set<const Node*> slices;
  return ir::Rewrite(roots, [&](const Node* node) {
    if (!node->As<ir::ProductNode>()) {
      const Node* moved = crops.MovedPast(node);
      const bool casts = node->Is(ir::MapOp::kCast) && slices.count(node->operands[0]);
      return moved == node && casts ? CastBeforeCropping(node) : moved;
    }
    const Node* padded = Padded(node, crops, target);
    if (padded == node) return WithOneOperandTurned(node, target);
    if (padded->As<ir::ViewNode>()) slices.insert(padded);
    return padded;
  });
}

}  // namespace tf_opencl::compiler
