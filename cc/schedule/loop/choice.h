// Whether one kernel should run all steps of a loop.

#ifndef TF_OPENCL_CC_SCHEDULE_LOOP_CHOICE_H_
#define TF_OPENCL_CC_SCHEDULE_LOOP_CHOICE_H_

#include <cstdint>
#include <optional>

#include "cc/ir/node.h"
#include "cc/target/target.h"

namespace tf_opencl::compiler {

struct RowChoice {
  int64_t rows, group_rows;  // As in ir::LoopNode.
  int64_t most_steps;        // That one launch may take.
};

// Nothing if the loop's rows meet, or if launches for each step would be faster.
std::optional<RowChoice> ChooseRows(const ir::LoopNode& loop, const Target& target);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_SCHEDULE_LOOP_CHOICE_H_
