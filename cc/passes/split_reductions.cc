// Turns a long reduction into two stages: over parts of its axis, and then over the parts.

#include <optional>

#include "cc/ir/graph.h"
#include "cc/ir/views.h"
#include "cc/passes/deviations.h"
#include "cc/passes/passes.h"
#include "cc/schedule/reduce_layout.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;
using ir::Value;

// A variance would have to wait for the mean, and read all of x again. Instead each part measures
// from its own mean, and moves to the center afterwards.
Value DeviationsOfParts(const ir::ReduceNode& split, const Deviations& deviations) {
  const int64_t length = split.length / split.parts;
  const Value x(deviations.x, {split.outer * split.parts, length, split.inner});
  // Far from zero, offsets from the first element keep the digits that a plain sum would lose. But
  // that element may be an outlier, so the sum is taken from whichever is nearer to the center.
  const Value offsets = x - ir::Strided(x, x.shape(), {length * split.inner, 0, 1});
  const Value plain = ReduceParts(split, x.node());
  const Value center(deviations.center, {split.outer, 1, split.inner});
  const Value shift = center - Reshape(Pick(x, 1, 0), plain.shape());
  const Value sum =
      Select(Abs(shift) < Abs(center), ReduceParts(split, offsets.node()) - shift * length,
             plain - center * length);
  if (!deviations.squared) return sum;

  ir::ReduceNode centered = split;
  centered.method = ir::ReduceNode::Method::kCentered;
  const Value between = sum * (sum * ir::Scalar(1.0 / length, sum.dtype()));
  return Select(IsInf(between), between, between + ReduceParts(centered, offsets.node()));
}

const Node* Split(const Node* node, const Target& target) {
  const auto* whole = node->As<ir::ReduceNode>();
  const int64_t parts = whole && whole->parts == 1 ? ChooseParts(*whole, target) : 1;
  if (parts == 1) return node;
  ir::ReduceNode first = *whole, second = *whole;
  first.parts = second.length = parts;
  // Vectors of any width must not straddle two parts.
  const bool is_even = whole->length % (whole->inner == 1 ? 8 * parts : parts) == 0;
  const std::optional<Deviations> deviations = is_even ? AsDeviations(node) : std::nullopt;
  const Value partial =
      deviations ? DeviationsOfParts(first, *deviations) : ReduceParts(first, node->operands[0]);
  return Split(ir::AddNode(second, node->dtype, node->size, {partial.node()}), target);
}

}  // namespace

ir::Nodes SplitReductions(const ir::Nodes& roots, const Target& target) {
  return ir::Rewrite(roots, [&](const Node* node) { return Split(node, target); });
}

}  // namespace tf_opencl::compiler
