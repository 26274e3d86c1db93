// The passes. Each has a file of its name, and returns nodes with the same elements as its roots.
// pipeline.cc puts them in order.

#ifndef TF_OPENCL_CC_PASSES_PASSES_H_
#define TF_OPENCL_CC_PASSES_PASSES_H_

#include "cc/ir/node.h"
#include "cc/target/target.h"

namespace tf_opencl::compiler {

ir::Nodes DistributeLoops(const ir::Nodes& roots, const Target& target);
ir::Nodes PruneLoops(const ir::Nodes& roots, const Target& target);
ir::Nodes PlaceLoops(const ir::Nodes& roots, const Target& target);
ir::Nodes SelectOverwrites(const ir::Nodes& roots, const Target& target);
ir::Nodes ChooseConvolutions(const ir::Nodes& roots, const Target& target);
ir::Nodes FuseAttention(const ir::Nodes& roots, const Target& target);
ir::Nodes MergeProducts(const ir::Nodes& roots, const Target& target);
ir::Nodes MergeSums(const ir::Nodes& roots, const Target& target);
ir::Nodes TurnScores(const ir::Nodes& roots, const Target& target);
ir::Nodes SplitHeads(const ir::Nodes& roots, const Target& target);
ir::Nodes StreamProducts(const ir::Nodes& roots, const Target& target);
ir::Nodes PadProducts(const ir::Nodes& roots, const Target& target);
ir::Nodes BatchProducts(const ir::Nodes& roots, const Target& target);
ir::Nodes SplitProducts(const ir::Nodes& roots, const Target& target);
ir::Nodes SumInEpilogues(const ir::Nodes& roots, const Target& target);
ir::Nodes SplitReductions(const ir::Nodes& roots, const Target& target);
ir::Nodes SeparatePieces(const ir::Nodes& roots, const Target& target);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_PASSES_PASSES_H_
