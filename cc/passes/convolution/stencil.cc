#include "cc/passes/convolution/stencil.h"

#include "cc/base/strings.h"
#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/passes/convolution/frames.h"
#include "cc/schedule/product/problem.h"
#include "cc/schedule/stencil.h"

namespace tf_opencl::compiler {
namespace {

using Direction = ir::ConvolutionNode::Direction;
using ir::Node;
using ir::Value;

// Whether a matrix unit has a tile with so few columns.
bool HasTileAsNarrowAs(int columns, const ir::ConvolutionNode& convolution, ir::DType dtype,
                       const Target& target) {
  if (!MayUseMatrixUnits(convolution.multiplications(), dtype, target)) return false;
  for (const Form* form : target.family->matrix_forms) {
    for (const TileShape& tile : form->tiles) {
      if (tile.tile_n <= columns && target.ProvenLocalBytes(*form, dtype) > 0) return true;
    }
  }
  return false;
}

bool Suits(const ir::ConvolutionNode& convolution, ir::DType dtype, const Target& target) {
  // Larger groups fill enough of a product's tile.
  constexpr int64_t kMostChannels = 8;
  // A product would load a lone channel an element at a time, which only many taps make up for.
  constexpr int64_t kMostTapsOfLoneChannel = 32;
  const std::optional<Stencil> stencil = Stencil::Of(convolution);
  const int64_t taps = ir::NumElements(convolution.window.taps);
  if (!stencil || stencil->depth > kMostChannels || ir::ComputeType(dtype) != ir::DType::kFloat32 ||
      (stencil->groups == 1 && (stencil->depth > 1 || taps > kMostTapsOfLoneChannel))) {
    return false;
  }
  if (StartsWith(target.tiling, "stencil")) return true;
  // With gaps in its input, it would take a product for each phase.
  const bool suits_units = std::min(stencil->depth, stencil->group_outputs) >= kMostChannels &&
                           stencil->down.spread * stencil->across.spread == 1 &&
                           HasTileAsNarrowAs(4 * kMostChannels, convolution, dtype, target);
  return target.is_gpu() && taps > 1 && !suits_units &&
         convolution.multiplications() >= target.family->costs.least_matrix_work;
}

// In float32. A filter that doesn't fit is halved, between its rows while it has several. Null if
// not even one tap fits.
Value Record(ir::ConvolutionNode convolution, const Node* a, const Node* b, const Target& target) {
  const bool gives_filter = convolution.direction == Direction::kFilter;
  if (const auto tiling = ChooseTiling(convolution, a->dtype, target)) {
    convolution.parts = gives_filter ? tiling->Parts(*Stencil::Of(convolution)) : 1;
    const bool gives_image = convolution.direction == Direction::kInput;
    const ir::Dims shape = ir::JoinDims({{convolution.parts},
                                         gives_filter  ? convolution.filter()
                                         : gives_image ? convolution.image()
                                                       : convolution.output()});
    const Node* node = AddNode(convolution, ir::DType::kFloat32, ir::NumElements(shape), {a, b});
    return Sum(Value(node, shape), {0});
  }

  const int axis = convolution.window.taps[0] > 1 ? 0 : convolution.window.rank() - 1;
  const int64_t taps = convolution.window.taps[axis];
  if (taps == 1) return {};
  ir::Values halves;
  for (const auto& [first, count] :
       {std::pair(int64_t{0}, taps / 2), {taps / 2, taps - taps / 2}}) {
    ir::ConvolutionNode half = convolution;
    half.window.taps[axis] = count;
    half.window.before[axis] -= first;
    const Node* other =
        gives_filter ? b : SliceAxis(Value(b, convolution.filter()), axis, first, count).node();
    if (!halves.emplace_back(Record(half, a, other, target))) return {};
  }
  return gives_filter ? Concat(halves, axis) : halves[0] + halves[1];
}

Value InTwoAxes(const Node* node, const Target& target) {
  const ir::ConvolutionNode& convolution = *node->As<ir::ConvolutionNode>();
  if (!Suits(convolution, node->operands[0]->dtype, target)) return {};
  return Record(convolution, node->operands[0], node->operands[1], target);
}

}  // namespace

const Node* AsStencils(const Node* node, const Target& target) {
  const auto lower = [&](const Node* flat) { return InTwoAxes(flat, target); };
  const Value result =
      node->As<ir::ConvolutionNode>()->window.rank() == 3 ? ByFrames(node, lower) : lower(node);
  return result ? Cast(result, node->dtype).node() : nullptr;
}

}  // namespace tf_opencl::compiler
