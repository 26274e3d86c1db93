// Adds up, or otherwise combines, the values that the work-items of each team hold.

#ifndef TF_OPENCL_CC_CODEGEN_TEAM_SUMS_H_
#define TF_OPENCL_CC_CODEGEN_TEAM_SUMS_H_

#include <functional>
#include <string>
#include <vector>

#include "cc/codegen/expression_writer.h"
#include "cc/schedule/stream/layout.h"

namespace tf_opencl::compiler {

// The kernel must have defined `id`, the work-item's local one.
struct TeamSums {
  // Takes the total of one team's values of one number. All three are expressions.
  using Deliver = std::function<void(const std::string& team, const std::string& number,
                                     const std::string& total)>;

  // Of the work-item's team, and its own in that.
  std::string Team() const;
  std::string Rank() const;
  // Each total is delivered by one work-item, in the same order of additions every time. What that
  // writes to local memory is then ready for all.
  void Write(const std::vector<std::string>& values, const Deliver& deliver) const;

  KernelWriter& kernel;
  ExpressionWriter& writer;
  Teams teams;
  ir::Reduction reduction;
  ir::DType dtype;
  std::string scratch;  // A pointer to local memory, with an element for each work-item at least.
  int64_t scratch_size;
};

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_CODEGEN_TEAM_SUMS_H_
