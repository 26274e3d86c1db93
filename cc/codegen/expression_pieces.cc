// How ExpressionWriter finds an element among the pieces of a concatenation.

#include <algorithm>

#include "cc/base/strings.h"
#include "cc/codegen/expression_writer.h"
#include "cc/codegen/spelling.h"

namespace tf_opencl::compiler {

using ir::Node;

std::vector<std::pair<const Node*, Position>> ExpressionWriter::Pieces(const Node* node,
                                                                       const Index& index) {
  const int64_t rows = node->As<ir::ConcatNode>()->rows;
  const Index row = rows > 1 ? space_.Divide(index, node->size / rows) : 0;
  const Index column = rows > 1 ? space_.Remainder(index, node->size / rows) : index;
  std::vector<std::pair<const Node*, Position>> pieces;
  int64_t start = 0;
  for (const Node* piece : node->operands) {
    const int64_t columns = piece->size / rows;
    Position position{row * columns + column + -start};
    space_.Restrict(position, column, start, start + columns);
    if (!position.never) pieces.emplace_back(piece, position);
    start += columns;
  }
  return pieces;
}

int ExpressionWriter::WidthOfStoredPieces(const Node* node) const {
  if (node->size == 1 || node->As<ir::PlaceholderNode>() || suppliers_.count(node)) return 0;
  if (kernel_.IsForeign(node)) return VectorWidth(node, lanes_);
  if (!node->As<ir::ConcatNode>()) return 0;
  int width = lanes_;
  for (const Node* piece : node->operands) {
    if ((width = std::min(width, WidthOfStoredPieces(piece))) == 0) break;
    if (piece->size / node->As<ir::ConcatNode>()->rows % width != 0) width = 1;
  }
  return width;
}

std::string ExpressionWriter::AddressInPieces(const Node* node, const Index& index) {
  const Type pointer = StorageType(node->dtype).Pointer(Type::Space::kGlobal, /*writes=*/false);
  if (kernel_.IsForeign(node)) {
    const std::string tensor = kernel_.Tensor(node);
    return Let(pointer, StrCat(tensor, " + ", Spell(index)));
  }
  std::string address;
  for (const auto& [piece, position] : Pieces(node, index)) {
    const std::string own = AddressInPieces(piece, position.index);
    const std::string inside = address.empty() ? "" : Guard(position, "");
    address = inside.empty() ? own : Let(pointer, StrCat(inside, " ? ", own, " : ", address));
  }
  return address.empty() ? Let(pointer, "0") : address;
}

}  // namespace tf_opencl::compiler
