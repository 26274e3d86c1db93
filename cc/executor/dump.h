// TF_OPENCL_DUMP: two files for each plan. The .ir file holds the IR after each pass, and the .cl
// file the launches and sources. Both open with the inputs and the ops.

#ifndef TF_OPENCL_CC_EXECUTOR_DUMP_H_
#define TF_OPENCL_CC_EXECUTOR_DUMP_H_

#include <string>
#include <vector>

#include "cc/compiler/program.h"
#include "cc/executor/invocation.h"
#include "cc/graph/subgraph.h"
#include "cc/passes/pipeline.h"

namespace tf_opencl::executor {

class Dump {
 public:
  Dump(const graph::Subgraph& subgraph, const std::vector<Argument>& arguments);

  // Starts the .ir file afresh. Each stage is written at once, in case a later one fails.
  compiler::Observer NewObserver();
  void Write(const compiler::Program& program) const;

 private:
  std::string path_;  // Without its extension.
  std::vector<std::string> heading_;
};

}  // namespace tf_opencl::executor

#endif  // TF_OPENCL_CC_EXECUTOR_DUMP_H_
