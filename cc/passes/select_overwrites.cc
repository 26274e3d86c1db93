// Turns each overwrite that is still read into a choice between its two tensors, which fuses into
// its readers.

#include "cc/ir/graph.h"
#include "cc/ir/overwrite.h"
#include "cc/passes/passes.h"

namespace tf_opencl::compiler {

ir::Nodes SelectOverwrites(const ir::Nodes& roots, const Target&) {
  return ir::Rewrite(roots, [](const ir::Node* node) {
    return node->As<ir::OverwriteNode>() ? ir::AsSelection(node).node() : node;
  });
}

}  // namespace tf_opencl::compiler
