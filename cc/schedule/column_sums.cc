#include "cc/schedule/column_sums.h"

#include "cc/schedule/product/choice.h"
#include "cc/schedule/stencil.h"

namespace tf_opencl::compiler {
namespace {

int64_t PartLength(const ir::Node* head, int64_t columns, const Target& target) {
  if (const auto* product = head->As<ir::ProductNode>())
    return product->n == columns ? RowsOfColumnSums(ProblemOf(head, target), target) : 0;
  const ir::ConvolutionNode& convolution = *head->As<ir::ConvolutionNode>();
  const Stencil stencil = *Stencil::Of(convolution);
  if (stencil.groups * stencil.group_outputs != columns) return 0;
  return ChooseTiling(convolution, head->operands[0]->dtype, target)->PartLength(stencil);
}

}  // namespace

bool HasEpilogue(const ir::Node* node) {
  if (const auto* product = node->As<ir::ProductNode>()) return product->parts == 1;
  const auto* convolution = node->As<ir::ConvolutionNode>();
  return convolution && convolution->direction != ir::ConvolutionNode::Direction::kFilter;
}

int64_t PartsInEpilogue(const ir::Node* sum, const ir::Node* head, const Target& target) {
  // With shorter parts, their sums would be nearly as much to store as the elements.
  constexpr int64_t kShortestPart = 32;
  const ir::ReduceNode& reduce = *sum->As<ir::ReduceNode>();
  if (reduce.reduction != ir::Reduction::kSum || reduce.is_window ||
      sum->dtype != ir::DType::kFloat32 || head->dtype != sum->dtype || !HasEpilogue(head) ||
      sum->operands[0]->size != head->size) {
    return 0;
  }
  const int64_t length = PartLength(head, reduce.inner, target);
  return length >= kShortestPart && reduce.length % length == 0 ? reduce.length / length : 0;
}

}  // namespace tf_opencl::compiler
