// Turns sum(f * sum(t)) into sum(f * t), where that removes the inner sum and each new sum has a
// sibling to share a kernel with. As in any reordering of a sum, an infinity may become NaN.
//
// The gradient of a group normalisation sums over the pixels, scales the result in two ways, and
// sums each further. Other sums pass over the same tensors in just those two shapes.

#include <functional>
#include <optional>
#include <set>
#include <tuple>

#include "cc/ir/graph.h"
#include "cc/ir/views.h"
#include "cc/passes/passes.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;
using ir::Value;

bool IsSum(const Node* node) {
  const auto* reduce = node ? node->As<ir::ReduceNode>() : nullptr;
  return reduce && reduce->reduction == ir::Reduction::kSum && !reduce->is_window &&
         reduce->parts == 1 && ir::IsFloat(node->dtype);
}

auto ShapeOf(const Node* sum) {
  const ir::ReduceNode& reduce = *sum->As<ir::ReduceNode>();
  return std::tuple(reduce.outer, reduce.length, reduce.inner);
}

// Null unless the axes of both sums can be found in one shape.
const Node* Merged(const Node* outer, const Node* factor, const Node* inner) {
  const ir::ReduceNode &first = *inner->As<ir::ReduceNode>(),
                       &second = *outer->As<ir::ReduceNode>();
  // The strides, in the first sum's result, at which an axis begins or ends.
  const std::set<int64_t, std::greater<>> strides = {1, first.inner, second.inner,
                                                     second.length * second.inner, inner->size};
  ir::Dims shape, axes;
  int64_t above = inner->size;
  for (int64_t stride : strides) {
    if (above % stride != 0) return nullptr;
    if (stride >= second.inner && above <= second.length * second.inner)
      axes.push_back(shape.size());
    shape.push_back(above / stride);
    if (stride == first.inner) {
      axes.push_back(shape.size());
      shape.push_back(first.length);
    }
    above = stride;
  }

  const ir::Dims whole = {first.outer, first.length, first.inner};
  const Value scale(factor, {first.outer, 1, first.inner});
  const Node* term = inner->operands[0];
  // A product that two sums shared would be stored.
  const Value scaled = term->Is(ir::MapOp::kMul) ? Value(term->operands[0], whole) * scale *
                                                       Value(term->operands[1], whole)
                                                 : Value(term, whole) * scale;
  return Sum(Reshape(scaled, shape), axes).node();
}

class Merger {
 public:
  explicit Merger(const ir::Nodes& roots) : users_(roots) {
    for (const Node* node : users_.ancestors()) {
      if (IsSum(node)) shapes_.insert(ShapeOf(node));
    }
  }

  ir::Substitutions Find() {
    ir::Substitutions all;
    for (const Node* node : users_.ancestors()) {
      if (!IsSum(node) || all.count(node)) continue;
      if (const auto some = Without(node)) all.insert(some->begin(), some->end());
    }
    return all;
  }

 private:
  // The substitutions that leave `inner` unused.
  std::optional<ir::Substitutions> Without(const Node* inner) {
    ir::Substitutions substitutions;
    for (const Node* product : users_.Of(inner)) {
      if (!product || !product->Is(ir::MapOp::kMul)) return std::nullopt;
      const Node* factor = product->operands[product->operands[0] == inner];
      if (IsSum(factor)) return std::nullopt;
      for (const Node* outer : users_.Of(product)) {
        if (!IsSum(outer)) return std::nullopt;
        ir::Graph::Current().ResumeOp(outer->origin);
        const Node* merged = Merged(outer, factor, inner);
        if (!IsSum(merged) || !shapes_.count(ShapeOf(merged))) return std::nullopt;
        substitutions[outer] = merged;
      }
    }
    return substitutions;
  }

  const ir::Users users_;
  std::set<std::tuple<int64_t, int64_t, int64_t>> shapes_;
};

}  // namespace

ir::Nodes MergeSums(const ir::Nodes& roots, const Target&) {
  return ir::Substitute(roots, Merger(roots).Find());
}

}  // namespace tf_opencl::compiler
