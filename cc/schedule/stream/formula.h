// What there is to know about the formula of an ir::StreamNode.
//
// Its products are those that it follows element by element. Their first operand is the rows, and
// their second the weights. Every other product, and every reduction, is a stage: each work-group
// computes, into local memory, the part of it that belongs to its own matrix of the batch.

#ifndef TF_OPENCL_CC_SCHEDULE_STREAM_FORMULA_H_
#define TF_OPENCL_CC_SCHEDULE_STREAM_FORMULA_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "cc/ir/node.h"

namespace tf_opencl::compiler {

ir::Nodes ProductsOf(const ir::Node* formula);
// Operands first.
ir::Nodes StagesOf(const ir::Node* formula);

// Whether other streams have its rows. To share a launch, they must all have one body.
bool HasSiblings(const ir::StreamNode& stream);

bool HasStage(const ir::Node* node);
// Whether `node` only rearranges and widens one stored tensor.
bool IsPlain(const ir::Node* node);

// The largest parts of `node` that need no stage or product, and that it reads element by element.
ir::Nodes SourcesBesideStages(const ir::Node* node);

// The groups of quantised weights, as a select between even groups and the real ones. Its condition
// is the finding, by a stage or an earlier kernel, that the two are the same. A kernel that knows
// so needs no index to load a scale, and loads one for a whole block.
struct GuessedGroups {
  const ir::Node* choice;
  int64_t size;  // Of a group.
};
// A power of two if one gives that many groups, as it does when the last is cut short.
int64_t EvenGroupSize(int64_t k, int64_t groups);

// Weights of the form `denormals * kLift * unit - bias`, where masking a code gives its denormal.
// Where unit and bias are the same down a block, a kernel lifts the rows instead, and applies the
// rest to the block's sum. A weight then takes two instructions.
struct DenormalCodes {
  const ir::Node *denormals, *unit, *bias;
};
constexpr double kLift = 0x1p100;
std::optional<DenormalCodes> AsDenormalCodes(const ir::Node* weights);

// How the largest tensor in a product's weights lies in memory.
struct Weights {
  const ir::Node* source;
  bool along_k;     // Neighbours in memory are neighbours along k, else along the columns.
  int bits;         // For each weight: 4 to 32, and also 32 if they lie apart.
  int maps;         // Of about the weights' own size: the work for each.
  bool has_groups;  // Whether the weights look something up, such as a scale, for each k.
  std::vector<GuessedGroups> guesses;
};
Weights WeightsOf(const ir::Node* product);

// Roughly, the instructions for one element of `node`, without its stages. Nothing if an element
// might need a stage's part of another matrix than its own, of which there are `batch`.
std::optional<int> CostOfElement(const ir::Node* node, int64_t batch);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_SCHEDULE_STREAM_FORMULA_H_
