// Cuts the formula of a stream out of the graph.

#ifndef TF_OPENCL_CC_PASSES_STREAM_CUTTER_H_
#define TF_OPENCL_CC_PASSES_STREAM_CUTTER_H_

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "cc/passes/stream/lineage.h"

namespace tf_opencl::compiler {

// How much goes into a formula. What doesn't becomes an operand, which another kernel stores.
enum class Reach {
  kViews,        // And widening casts.
  kExpressions,  // Up to what is stored anyway.
  kStatistics,
  kProduct,  // Those that come before the rows, as the scores do in attention.
};

class Cutter {
 public:
  struct Options {
    bool checks_apart;   // The check of quantised weights' groups is an operand, and not a stage.
    bool has_denormals;  // Their codes may be read as such.
  };

  Cutter(const std::vector<Lineage>& lineages, Reach rows, Reach weights, Options options)
      : lineages_(lineages), rows_(rows), weights_(weights), options_(options) {}

  // The formula for `end`, which is a product or follows those of its lineage. Null if it would be
  // too long.
  const ir::Node* Cut(const ir::Node* end);

  const ir::Nodes& operands() const { return operands_; }
  // The nodes of the graph that it computes.
  const std::set<const ir::Node*>& taken() const { return taken_; }

 private:
  const ir::Node* Take(const ir::Node* node, Reach reach);
  const ir::Node* Copy(const ir::Node* node, Reach reach);
  const ir::Node* CopyProduct(const ir::Node* product, Reach rows);
  const ir::Node* Operand(const ir::Node* node);
  bool Includes(const ir::Node* node, Reach reach) const;
  bool IsCostlyTable(const ir::Node* node) const;

  const std::vector<Lineage>& lineages_;
  const Reach rows_, weights_;
  const Options options_;
  ir::Nodes products_, earlier_products_, operands_;
  std::map<std::pair<const ir::Node*, Reach>, const ir::Node*> copies_;
  std::set<const ir::Node*> taken_;
};

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_PASSES_STREAM_CUTTER_H_
