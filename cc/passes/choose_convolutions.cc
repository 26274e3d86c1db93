// Turns each convolution into the primitives of the method that suits the target.

#include <utility>

#include "cc/ir/graph.h"
#include "cc/passes/convolution/direct.h"
#include "cc/passes/convolution/margins.h"
#include "cc/passes/convolution/stencil.h"
#include "cc/passes/convolution/thin.h"
#include "cc/passes/convolution/winograd.h"
#include "cc/passes/passes.h"
#include "cc/schedule/product/choice.h"

namespace tf_opencl::compiler {
namespace {

using Direction = ir::ConvolutionNode::Direction;
using ir::Node;
using ir::Value;

// `product` is the direct one, under any views.
bool TakesWinograd(const Node* node, const Node* product, const Target& target) {
  constexpr int kMoreLaunches = 3;
  const auto smaller = WinogradProduct(*node->As<ir::ConvolutionNode>(), node->dtype);
  if (!smaller) return false;
  if (target.winograd) return *target.winograd;
  if (!target.is_gpu() || smaller->k == 1) return false;
  const Problem direct = ProblemOf(ir::UnderViews(product), target);
  // Matrix units multiply faster than memory could feed the transforms.
  if (direct.may_use_matrix_units && ChooseTiling(direct, target, /*may_split=*/true).form->unit)
    return false;
  const int64_t stored =
      smaller->batch * (smaller->m * smaller->n + smaller->k * (smaller->m + smaller->n));
  const Costs& costs = target.family->costs;
  return target.MayStoreExtra(stored * sizeof(float)) &&
         smaller->multiplications() + costs.storage * stored +
                 kMoreLaunches * costs.launch * target.chip.cores <
             direct.sizes.multiplications();
}

const Node* Lower(const Node* node, const Target& target) {
  const ir::ConvolutionNode& convolution = *node->As<ir::ConvolutionNode>();
  const auto& [direction, batch, channels, features, groups, window, parts] = convolution;
  const Costs& costs = target.family->costs;
  const Value a(node->operands[0],
                direction == Direction::kInput ? convolution.output() : convolution.image());
  const Value b(node->operands[1],
                direction == Direction::kFilter ? convolution.output() : convolution.filter());
  if (direction == Direction::kInput)
    return Cast(InputGradient(a, b, window, groups, costs), node->dtype).node();

  const int64_t padding = VectorPadding(a, window, groups, costs);
  const Value direct = direction == Direction::kForward
                           ? DirectConvolve(a, b, window, padding)
                           : DirectFilterGradient(a, b, window, groups, padding);
  const bool has_choice = direction == Direction::kForward || padding == 0;
  return has_choice && TakesWinograd(node, direct.node(), target)
             ? RecordWinograd(node)
             : Cast(direct, node->dtype).node();
}

}  // namespace

ir::Nodes ChooseConvolutions(const ir::Nodes& given, const Target& target) {
  ir::Nodes roots = target.is_gpu() ? AbsorbMargins(given) : given;
  // A thin one, or the input's gradient, may be made of further convolutions.
  for (bool again = true; std::exchange(again, false);) {
    roots = ir::Rewrite(roots, [&](const Node* node) {
      const auto* convolution = node->As<ir::ConvolutionNode>();
      if (!convolution || convolution->parts > 1) return node;
      if (const Node* stencils = AsStencils(node, target)) return stencils;
      if (const Node* wider = AsWiderConvolution(node, target)) {
        again = true;
        return wider;
      }
      again |= convolution->direction == Direction::kInput;
      return Lower(node, target);
    });
  }
  return roots;
}

}  // namespace tf_opencl::compiler
