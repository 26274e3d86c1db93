#include "cc/schedule/chain/matrix.h"

#include "cc/base/arithmetic.h"
#include "cc/ir/graph.h"
#include "cc/ir/views.h"

namespace tf_opencl::compiler {
namespace {

int VectorWidth(const ir::Value& matrix) {
  return ir::kVectorAlignment / ir::SizeOf(matrix.dtype());
}

Index Locate(const ir::Value& matrix, IndexSpace& space, const Index& row, const Index& column) {
  Index index =
      (space.Variable("batch", matrix.dim(0)) * matrix.dim(1) + row) * matrix.dim(2) + column;
  const ir::Node* source = SourceOf(matrix);
  for (const ir::Node* node = matrix.node(); node != source; node = node->operands[0]) {
    index = space.InSource(*node->As<ir::ViewNode>(), index).index;
  }
  return index;
}

}  // namespace

const ir::Node* SourceOf(const ir::Value& matrix) {
  const ir::Node* node = matrix.node();
  while (node->As<ir::ViewNode>() && node->operands.size() == 1) node = node->operands[0];
  return node;
}

std::optional<MatrixLayout> LayoutOf(const ir::Value& matrix, IndexSpace& space) {
  const int64_t rows = matrix.dim(1), depth = matrix.dim(2), width = VectorWidth(matrix);
  const ir::Node* source = SourceOf(matrix);
  const Index start = Locate(matrix, space, 0, 0);
  const Index row = space.Variable("row", rows), column = space.Variable("column", depth);
  const Index down = Locate(matrix, space, row, column) + (start + column) * -1;
  const int64_t stride = down.terms.empty() ? 0 : down.terms[0].coefficient;
  const bool is_aligned = ir::IsAligned(source) && start.StepsBy(width) &&
                          start.constant % width == 0 && stride % width == 0 && depth % width == 0;
  if (!is_aligned || down.Key() != (row * stride).Key()) return std::nullopt;
  return MatrixLayout{start, stride};
}

ir::Value WithLayout(const ir::Value& matrix) {
  IndexSpace space;
  if (LayoutOf(matrix, space)) return matrix;
  const int64_t depth = matrix.dim(2);
  const ir::Value padded = PadAxis(matrix, 2, 0, RoundUp(depth, VectorWidth(matrix)) - depth);
  return {ir::AddNode(ir::CopyNode{}, padded.dtype(), padded.size(), {padded.node()}),
          padded.shape()};
}

bool AreSame(const ir::Value& a, const ir::Value& b) {
  if (a.shape() != b.shape()) return false;
  IndexSpace space;
  const Index row = space.Variable("row", a.dim(1)), column = space.Variable("column", a.dim(2));
  return SourceOf(a) == SourceOf(b) &&
         Locate(a, space, row, column).Key() == Locate(b, space, row, column).Key();
}

}  // namespace tf_opencl::compiler
