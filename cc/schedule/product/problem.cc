#include "cc/schedule/product/problem.h"

#include <algorithm>
#include <set>

#include "cc/base/strings.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;

Problem BareProblem(const Node* product, const Target& target) {
  const ir::ProductNode& sizes = *product->As<ir::ProductNode>();
  const ir::DType dtype = product->operands[0]->dtype;
  // Such a matrix fills a quarter of a unit's smallest tile at most, for one step.
  constexpr int64_t kTiny = 32;
  const bool is_tiny = std::max({sizes.m, sizes.n, sizes.k}) <= kTiny;
  return {sizes,
          dtype,
          {},
          !sizes.in_full_precision && !is_tiny &&
              MayUseMatrixUnits(sizes.multiplications(), dtype, target)};
}

void NoteOperand(const ProductOperand& operand, int side, bool is_aligned, const Target& target,
                 Problem& problem) {
  // The CPU form finds its vectors as it runs.
  const bool has_vectors = is_aligned && target.PlainForms()[0]->kind != Form::Kind::kCpu;
  const int vector = ir::kVectorAlignment / ir::SizeOf(operand.source()->dtype);
  const Access access = problem.access[side] = operand.FindAccess(has_vectors ? vector : 1);
  problem.is_strided[side] = operand.FindStrides(access).has_value();
  problem.may_persist &= problem.is_strided[side] && access.width == vector;
}

void NoteEpilogue(const FusedGraph& graph, const Group& group, Problem& problem) {
  std::set<const Node*> moved;
  for (const Node* node : group.stored) {
    if (const auto* sum = node->As<ir::ReduceNode>()) {
      problem.summed_rows = sum->length / sum->parts;
    } else {
      moved.insert(node);
    }
  }
  for (const Node* member : group.members) {
    if (member == group.head || !graph.anchors.Contains(member)) continue;
    const Expression& expression = graph.anchors.ExpressionOf(member);
    problem.epilogue_cost += expression.cost;
    for (const Read& read : expression.reads) {
      if (read.source->size >= group.size && graph.IsForeign(read.source, group))
        moved.insert(read.source);
    }
  }
  for (const Node* node : moved) problem.epilogue_bytes += ir::SizeOf(node->dtype);
  problem.epilogue_bytes = std::max(0, problem.epilogue_bytes - ir::SizeOf(group.stored[0]->dtype));
}

std::string Describe(Access access) { return StrCat(access.along_k ? "k" : "r", access.width); }

}  // namespace

std::string Problem::Key() const {
  const bool is_tf32 = dtype == ir::DType::kFloat32 && may_use_matrix_units;
  return StrCat(is_tf32 ? "tf32" : ir::Name(dtype), " ", sizes.batch, "x", sizes.m, "x", sizes.n,
                "x", sizes.k, " ", Describe(access[0]), " ", Describe(access[1]));
}

// A small product of float32 stays exact, since TF32 would gain it nothing.
bool MayUseMatrixUnits(double multiplications, ir::DType dtype, const Target& target) {
  return target.is_gpu() && target.allow_matrix_units &&
         (dtype == ir::DType::kFloat32 ? target.allow_tf32 : ir::IsFloat(dtype)) &&
         multiplications >= target.family->costs.least_matrix_work;
}

bool IsUnfitForTiles(const ir::ProductNode& sizes, const Target& target) {
  constexpr int64_t kFewResults = 64, kManyMatrices = 64;
  // A CPU does this many multiplications in the time of a launch, and a reduction builds faster.
  constexpr double kLittleWork = 1 << 16;
  if (sizes.m * sizes.n <= kFewResults && sizes.batch >= kManyMatrices) return true;
  return target.is_gpu() ? std::min(sizes.m, sizes.n) == 1 : sizes.multiplications() <= kLittleWork;
}

Problem ProblemOf(const Node* product, const Target& target) {
  Problem problem = BareProblem(product, target);
  for (int side : {0, 1}) {
    const Node* source = ir::UnderViews(product->operands[side]);
    NoteOperand({product, side, source}, side, ir::IsAligned(source), target, problem);
  }
  return problem;
}

Problem ProblemOf(const FusedGraph& graph, const Group& group, const Target& target) {
  Problem problem = BareProblem(group.head, target);
  for (int side : {0, 1}) {
    const ProductOperand operand = OperandOf(graph, group, side);
    const Node* source = operand.source();
    const ir::Nodes pieces = graph.IsForeign(source, group) ? ir::Nodes{source} : source->operands;
    bool is_aligned = true;
    for (const Node* tensor : pieces) is_aligned &= graph.IsAligned(tensor);
    NoteOperand(operand, side, is_aligned, target, problem);
  }
  NoteEpilogue(graph, group, problem);
  return problem;
}

ProductOperand OperandOf(const FusedGraph& graph, const Group& group, int side) {
  const Node* source = group.head->operands[side];
  while (source->As<ir::ViewNode>() && !graph.IsForeign(source, group))
    source = source->operands[0];
  return {group.head, side, source};
}

}  // namespace tf_opencl::compiler
