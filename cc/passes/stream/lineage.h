// Where each node stands with respect to the products before it. That tells which kernel can
// compute it without a launch of its own.

#ifndef TF_OPENCL_CC_PASSES_STREAM_LINEAGE_H_
#define TF_OPENCL_CC_PASSES_STREAM_LINEAGE_H_

#include <vector>

#include "cc/ir/graph.h"

namespace tf_opencl::compiler {

// Whether it is a map, a view or the like, which a formula can hold.
bool IsExpression(const ir::Node* node);
// Whether it is a reduction along rows, as in a normalisation or a softmax, which can be a stage.
bool IsStatistic(const ir::Node* node);

struct Lineage {
  // The latest among the node and its ancestors that needs a kernel, as a product does.
  const ir::Node* producer = nullptr;
  // The latest statistic since then.
  const ir::Node* statistic = nullptr;
  // It follows the producer element by element, so an epilogue can compute it.
  bool follows = false;
  // It is the first on its way from the producer that something else reads, so it is stored anyway.
  bool is_stored = false;
  bool is_past_stored = false;
  // The products that it follows: the producer, and those with the same rows and sizes.
  ir::Nodes products;
};

// By the nodes' ids.
std::vector<Lineage> TraceLineages(const ir::Users& users);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_PASSES_STREAM_LINEAGE_H_
