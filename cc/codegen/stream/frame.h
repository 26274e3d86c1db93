// What the parts of a stream's kernel share.

#ifndef TF_OPENCL_CC_CODEGEN_STREAM_FRAME_H_
#define TF_OPENCL_CC_CODEGEN_STREAM_FRAME_H_

#include <cstdint>
#include <string>

#include "cc/codegen/expression_writer.h"
#include "cc/codegen/team_sums.h"
#include "cc/schedule/stream/layout.h"

namespace tf_opencl::compiler {

struct StreamFrame {
  // Writes the opening, which finds the work-group's place.
  explicit StreamFrame(KernelWriter& kernel);

  // Opens a loop, and returns its counter.
  std::string Repeat(const std::string& begin, const std::string& end, const std::string& step);
  std::string NewVariable(ir::DType dtype, const std::string& initial);
  // A pointer to that word of local memory.
  std::string Local(ir::DType dtype, int64_t at);
  TeamSums TeamsOf(const StreamPass& pass);
  // Within the rows of a product, in local memory.
  Index PlaceInRows(const StreamPass& pass, const Index& row, const Index& k);

  KernelWriter& kernel;
  const StreamLayout layout;
  const ir::ProductNode& sizes;  // Of the stream's own products.
  ExpressionWriter writer;
  IndexSpace& space;
  Index plane;       // Counts the matrices of the batch in all parts of k.
  Index matrix;      // Of the batch.
  std::string part;  // Of k.
  std::string tile;  // Of the columns.
};

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_CODEGEN_STREAM_FRAME_H_
