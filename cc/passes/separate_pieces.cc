// Gives each piece of a concatenation in place a node of its own, which lives inside the whole.

#include "cc/ir/graph.h"
#include "cc/passes/passes.h"

namespace tf_opencl::compiler {

ir::Nodes SeparatePieces(const ir::Nodes& roots, const Target&) {
  return ir::Rewrite(roots, [](const ir::Node* whole) {
    if (!ir::IsAssembled(whole)) return whole;
    ir::Nodes pieces;
    for (const ir::Node* piece : whole->operands) pieces.push_back(ir::PrivateCopy(piece));
    return ir::AddNode(whole->detail, whole->dtype, whole->size, pieces);
  });
}

}  // namespace tf_opencl::compiler
