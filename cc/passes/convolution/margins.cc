#include "cc/passes/convolution/margins.h"

#include "cc/ir/graph.h"
#include "cc/ir/ir.h"

namespace tf_opencl::compiler {
namespace {

using namespace ir;
using Direction = ConvolutionNode::Direction;

const ConvolutionNode* AsGrouped(const Node* node) {
  const auto* convolution = node->As<ConvolutionNode>();
  return convolution && convolution->groups > 1 && convolution->window.rank() == 2 ? convolution
                                                                                   : nullptr;
}

// The rows of a view of images, and the elements of a row. Null if it has no such axes.
const ViewNode::Axis* LastTwoAxes(const Node* node) {
  const auto* view = node->As<ViewNode>();
  return view && view->axes.size() >= 2 ? &view->axes.end()[-2] : nullptr;
}

// For the part of the image from `first` on.
ConvolutionNode OnPart(ConvolutionNode convolution, const Dims& first, const Dims& sizes) {
  convolution.window.input = sizes;
  for (int axis : {0, 1}) convolution.window.before[axis] += first[axis];
  return convolution;
}

const Node* WithoutPadding(const Node* node) {
  const ConvolutionNode* whole = AsGrouped(node);
  if (!whole || whole->direction == Direction::kInput) return nullptr;
  const Node* padded = node->operands[0];
  const ViewNode::Axis* axes = LastTwoAxes(padded);
  if (!axes || padded->operands.size() < 2 || !IsZeros({padded->operands[1], {}})) return nullptr;
  const Dims first = {axes[0].low, axes[1].low / whole->channels};
  const Dims end = {axes[0].high, axes[1].high / whole->channels};
  const ConvolutionNode part = OnPart(*whole, first, {end[0] - first[0], end[1] - first[1]});
  const Node* source = padded->operands[0];
  const Dims after = {0, whole->window.input[0] - end[0], whole->window.input[1] - end[1], 0};
  if (source->size != NumElements(part.image()) ||
      Pad({source, part.image()}, {0, first[0], first[1], 0}, after, Value(padded->operands[1], {}))
              .node() != padded) {
    return nullptr;
  }
  return AddNode(part, node->dtype, node->size, {source, node->operands[1]});
}

const Node* WithoutCropping(const Node* crop, const Users& users) {
  const ViewNode::Axis* axes = LastTwoAxes(crop);
  const Node* node = axes ? crop->operands[0] : nullptr;
  const ConvolutionNode* whole = node && users.HasOne(node) ? AsGrouped(node) : nullptr;
  if (!whole || whole->direction != Direction::kInput) return nullptr;
  const Dims& input = whole->window.input;
  const int64_t pixel = crop->As<ViewNode>()->offset / whole->channels;
  const Dims first = {pixel / input[1], pixel % input[1]};
  const Dims sizes = {axes[0].size, axes[1].size / whole->channels};
  const ConvolutionNode part = OnPart(*whole, first, sizes);
  if (pixel < 0 || first[0] + sizes[0] > input[0] || first[1] + sizes[1] > input[1] ||
      Slice({node, whole->image()}, {0, first[0], first[1], 0}, part.image()).node() != crop) {
    return nullptr;
  }
  return AddNode(part, node->dtype, crop->size, node->operands);
}

}  // namespace

Nodes AbsorbMargins(const Nodes& roots) {
  const Users users(roots);
  Substitutions substitutions;
  for (const Node* node : users.ancestors()) {
    if (node->operands.empty()) continue;
    const bool is_view = node->As<ViewNode>();
    Graph::Current().ResumeOp((is_view ? node->operands[0] : node)->origin);
    if (const Node* part = is_view ? WithoutCropping(node, users) : WithoutPadding(node))
      substitutions[node] = part;
  }
  return Substitute(roots, substitutions);
}

}  // namespace tf_opencl::compiler
