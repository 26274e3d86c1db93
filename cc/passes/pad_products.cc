// Rows of an odd length, such as a vocabulary of 50,257, can be loaded only an element at a time.
// Where a product reads them often enough, it gets a copy whose rows are whole vectors.

#include <algorithm>
#include <array>
#include <unordered_set>

#include "cc/base/arithmetic.h"
#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/passes/passes.h"
#include "cc/schedule/product/problem.h"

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

Value WithWholeVectors(const Value& x) {
  const int64_t width = ir::kVectorAlignment / ir::SizeOf(x.dtype());
  return Materialize(PadAxis(x, 2, 0, RoundUp(x.dim(2), width) - x.dim(2)));
}

const Node* Padded(const Node* product, const Target& target) {
  const ir::ProductNode& sizes = *product->As<ir::ProductNode>();
  if (sizes.multiplications() < target.family->costs.least_copied_work) return product;
  const Problem problem = ProblemOf(product, target);
  std::array<Value, 2> operands = {Value(product->operands[0], {sizes.batch, sizes.m, sizes.k}),
                                   Value(product->operands[1], {sizes.batch, sizes.k, sizes.n})};
  for (int side : {0, 1}) {
    if (!IsWorthCopying(product, problem, side, target)) continue;
    Value& x = operands[side];
    const bool is_upright = problem.access[side].along_k == (side == 0);
    x = is_upright ? WithWholeVectors(x) : Transposed(WithWholeVectors(Transposed(x)));
  }
  const auto& [a, b] = operands;
  const int64_t k = std::max(a.dim(2), b.dim(1));
  const auto multiply = sizes.in_full_precision ? ir::FullPrecisionMatMul : ir::MatMul;
  const Value result = multiply(PadAxis(a, 2, 0, k - a.dim(2)), PadAxis(b, 1, 0, k - b.dim(1)));
  return Slice(result, {0, 0, 0}, {sizes.batch, sizes.m, sizes.n}).node();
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
  std::unordered_set<const Node*> crops;
  return ir::Rewrite(roots, [&](const Node* node) {
    if (node->Is(ir::MapOp::kCast) && crops.count(node->operands[0])) {
      return CastBeforeCropping(node);
    }
    if (!node->As<ir::ProductNode>()) return node;
    const Node* padded = Padded(node, target);
    if (padded->As<ir::ViewNode>()) crops.insert(padded);
    return padded;
  });
}

}  // namespace tf_opencl::compiler
