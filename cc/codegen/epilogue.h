// What a product or a stencil does with its sums: the element-wise members of its group, and the
// sums down their columns, for which see kernels/column_sums.cl.

#ifndef TF_OPENCL_CC_CODEGEN_EPILOGUE_H_
#define TF_OPENCL_CC_CODEGEN_EPILOGUE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "cc/codegen/expression_writer.h"
#include "cc/codegen/skeleton.h"

namespace tf_opencl::compiler {

class Epilogue {
 public:
  // A row that may not exist has a guard, and the index of one that does.
  struct Row {
    Index index;
    std::string guard;
  };

  // Includes the skeleton of the column sums. Each row has `width` elements.
  Epilogue(KernelWriter& kernel, SkeletonWriter& skeleton, int width);

  // Opens the function, which takes `coordinates`, then its rows' `sums` and a `tally`.
  ExpressionWriter& Open(std::vector<Variable> coordinates, const Type& sum);
  // Ends and declares it. All loads come before all stores, so that they are in flight together.
  void Close(const std::vector<Row>& rows);

  // The local memory in which the tallies meet.
  int64_t TallyBytes(int team, int columns) const;

 private:
  KernelWriter& kernel_;
  const int width_;
  ExpressionWriter writer_;
  ir::Nodes stored_, column_sums_;
  int centered_ = 0;
};

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_CODEGEN_EPILOGUE_H_
