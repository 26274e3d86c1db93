// How a work-group runs one step of a loop for the rows that it owns: in stages, which pass their
// results on in local memory.

#ifndef TF_OPENCL_CC_SCHEDULE_LOOP_STAGES_H_
#define TF_OPENCL_CC_SCHEDULE_LOOP_STAGES_H_

#include <cstdint>
#include <map>
#include <vector>

#include "cc/ir/node.h"
#include "cc/target/target.h"

namespace tf_opencl::compiler {

// The formulas that depend on a state, with the states' placeholders, operands first.
ir::Nodes RecurrentNodes(const ir::LoopNode& loop);

struct Stage {
  // One product or reduction, or element-wise nodes of one size.
  ir::Nodes members;
  int64_t items;  // For the work-items to share.
  // A product or a reduction is cut into so many parts, which its readers combine.
  int parts = 1;
  // Of a product: the columns that an item takes, and whether it keeps their weights in registers.
  int lanes = 1;
  bool holds_weights = false;
};

struct LoopStages {
  // Of a loop whose `rows` are set, and none of whose own formulas is a product or a reduction.
  static LoopStages Of(const ir::LoopNode& loop, const Target& target);
  LoopStages(const ir::LoopNode& loop, const Target& target, int most_items);

  // How many of a node's elements one work-group owns.
  int64_t ShareOf(const ir::Node* node) const { return node->size / rows * group_rows; }

  int64_t rows, group_rows;
  int group_size = 0;
  bool holds_all_weights = true;
  // A barrier follows each level.
  std::vector<std::vector<Stage>> levels;
  // In local memory, by the node's id: what later stages read, and by number, two copies of each
  // state. Steps read one and write the other in turn.
  std::map<int, int64_t> offsets;
  std::vector<int64_t> state_offsets;
  int64_t local_bytes = 0;
};

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_SCHEDULE_LOOP_STAGES_H_
