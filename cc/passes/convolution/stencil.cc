#include "cc/passes/convolution/stencil.h"

#include "cc/base/strings.h"
#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/schedule/stencil.h"

namespace tf_opencl::compiler {
namespace {

using Direction = ir::ConvolutionNode::Direction;
using ir::Node;
using ir::Value;

bool Suits(const ir::ConvolutionNode& convolution, ir::DType dtype, const Target& target) {
  // Larger groups fill enough of a product's tile.
  constexpr int64_t kMostChannels = 8;
  const std::optional<Stencil> stencil = Stencil::Of(convolution);
  if (!stencil || stencil->groups == 1 || stencil->depth > kMostChannels ||
      ir::ComputeType(dtype) != ir::DType::kFloat32) {
    return false;
  }
  return StartsWith(target.tiling, "stencil") ||
         (target.is_gpu() && ir::NumElements(convolution.window.taps) > 1 &&
          convolution.multiplications() >= target.family->costs.least_matrix_work);
}

// In float32. Null if not even one row of the filter fits.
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

  const int64_t rows = convolution.window.taps[0];
  if (rows == 1) return {};
  ir::Values halves;
  for (const auto& [first, count] :
       {std::pair(int64_t{0}, rows / 2), {rows / 2, rows - rows / 2}}) {
    ir::ConvolutionNode half = convolution;
    half.window.taps[0] = count;
    half.window.before[0] -= first;
    const Node* other =
        gives_filter ? b : SliceAxis(Value(b, convolution.filter()), 0, first, count).node();
    if (!halves.emplace_back(Record(half, a, other, target))) return {};
  }
  return gives_filter ? Concat(halves, 0) : halves[0] + halves[1];
}

}  // namespace

const Node* AsStencils(const Node* node, const Target& target) {
  const ir::ConvolutionNode& convolution = *node->As<ir::ConvolutionNode>();
  if (!Suits(convolution, node->operands[0]->dtype, target)) return nullptr;
  const Value result = Record(convolution, node->operands[0], node->operands[1], target);
  return result ? Cast(result, node->dtype).node() : nullptr;
}

}  // namespace tf_opencl::compiler
