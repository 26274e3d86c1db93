#include "cc/compiler/product/product.h"

#include <algorithm>
#include <set>

#include "cc/base/settings.h"
#include "cc/compiler/product/choice.h"
#include "cc/compiler/product/skeleton.h"
#include "cc/ir/graph.h"
#include "cc/ir/ir.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;

// `sources` are the tensors under the operands' views.
Problem Describe(const Node* product, const std::array<const Node*, 2>& sources,
                 const std::array<bool, 2>& aligned, const Target& target) {
  const ir::ProductNode& sizes = *product->As<ir::ProductNode>();
  const ir::DType dtype = product->operands[0]->dtype;
  Problem problem{sizes, dtype, {}, MayUseMatrixUnits(sizes, dtype, target)};
  for (int side : {0, 1}) {
    // The CPU form finds its vectors as it runs.
    const bool has_vectors = aligned[side] && PlainForm(target) != Form::kCpu;
    problem.access[side] =
        ProductOperand(product, side, sources[side])
            .FindAccess(has_vectors ? ir::kVectorAlignment / ir::SizeOf(dtype) : 1);
  }
  return problem;
}

void NoteEpilogue(const KernelWriter& kernel, Problem& problem) {
  const Group& group = kernel.group();
  const Anchors& anchors = kernel.graph().anchors;
  std::set<const Node*> moved(group.stored.begin(), group.stored.end());
  for (const Node* member : group.members) {
    if (member == group.head || !anchors.Contains(member)) continue;
    problem.epilogue_cost += anchors.ExpressionOf(member).cost;
    for (const Read& read : anchors.ExpressionOf(member).reads) {
      if (read.source->size >= group.size && kernel.IsForeign(read.source))
        moved.insert(read.source);
    }
  }
  for (const Node* node : moved) problem.epilogue_bytes += ir::SizeOf(node->dtype);
  problem.epilogue_bytes -= ir::SizeOf(group.stored[0]->dtype);
}

// The axes follow the order in which the larger operand is stored.
const Node* AsReduction(const Node* product, const Target& target) {
  const ir::ProductNode& sizes = *product->As<ir::ProductNode>();
  const int64_t b_batch = product->operands[1]->size / (sizes.k * sizes.n);
  const ir::Value a(product->operands[0], {sizes.batch, sizes.m, sizes.k, 1});
  const ir::Value b(product->operands[1], {b_batch, 1, sizes.k, sizes.n});
  const int axis = ProblemOf(product, target).access[sizes.n >= sizes.m].along_k ? 3 : 1;
  return ir::Sum(MoveAxis(a, 2, axis) * MoveAxis(b, 2, axis), {axis}).node();
}

}  // namespace

double Multiplications(const ir::ProductNode& sizes) {
  return static_cast<double>(sizes.batch) * sizes.m * sizes.n * sizes.k;
}

bool MayStoreExtra(int64_t bytes, const Target& target) {
  return bytes <= target.device->info().global_memory / 16;
}

bool MayUseMatrixUnits(const ir::ProductNode& sizes, ir::DType dtype, const Target& target) {
  // Below this many multiplications a launch takes longer than they do, so float32 stays exact.
  constexpr double kLeastWork = 1 << 22;
  return target.is_gpu && !GetSettings().portable && !sizes.in_full_precision &&
         (ir::IsHalf(dtype) || (dtype == ir::DType::kFloat32 && target.allow_tf32)) &&
         Multiplications(sizes) >= kLeastWork;
}

bool IsUnfitForTiles(const ir::ProductNode& sizes, const Target& target) {
  constexpr int64_t kFewResults = 64, kManyMatrices = 64;
  // A CPU does this many multiplications in the time of a launch, and a reduction builds faster.
  constexpr double kLittleWork = 1 << 16;
  if (sizes.m * sizes.n <= kFewResults && sizes.batch >= kManyMatrices) return true;
  return target.is_gpu ? std::min(sizes.m, sizes.n) == 1 : Multiplications(sizes) <= kLittleWork;
}

const Node* UnderViews(const Node* node) {
  while (node->As<ir::ViewNode>()) node = node->operands[0];
  return node;
}

Problem ProblemOf(const Node* product, const Target& target) {
  std::array<const Node*, 2> sources;
  std::array<bool, 2> aligned;
  for (int side : {0, 1}) {
    sources[side] = UnderViews(product->operands[side]);
    const auto* input = sources[side]->As<ir::InputNode>();
    aligned[side] = !input || input->aligned || input->in_host_memory;
  }
  return Describe(product, sources, aligned, target);
}

const Node* LowerProduct(const Node* product, const Target& target) {
  ir::ProductNode sizes = *product->As<ir::ProductNode>();
  if (IsUnfitForTiles(sizes, target)) return AsReduction(product, target);
  sizes.parts = ChooseTiling(ProblemOf(product, target), target, /*may_split=*/true).shares;
  if (sizes.parts == 1) return product;
  const Node* shares =
      ir::AddNode(sizes, product->dtype, sizes.parts * product->size, product->operands);
  return ir::Sum(ir::Value(shares, {sizes.parts, product->size}), {0}).node();
}

KernelCode WriteProductKernel(KernelWriter& kernel) {
  const Node* product = kernel.group().head;
  std::array<const Node*, 2> sources;
  for (int side : {0, 1}) {
    const Node* node = product->operands[side];
    while (!kernel.IsForeign(node)) node = node->operands[0];
    sources[side] = node;
  }
  Problem problem =
      Describe(product, sources, {kernel.IsAligned(sources[0]), kernel.IsAligned(sources[1])},
               kernel.target());
  NoteEpilogue(kernel, problem);
  return FillSkeleton(kernel, problem, ChooseTiling(problem, kernel.target(), /*may_split=*/false),
                      sources);
}

}  // namespace tf_opencl::compiler
