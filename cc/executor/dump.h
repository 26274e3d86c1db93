// TF_OPENCL_DUMP: a file for each plan of a cluster.

#ifndef TF_OPENCL_CC_EXECUTOR_DUMP_H_
#define TF_OPENCL_CC_EXECUTOR_DUMP_H_

#include <string>
#include <vector>

#include "cc/executor/invocation.h"
#include "cc/graph/subgraph.h"

namespace tf_opencl::executor {

// Writes the cluster's inputs and ops, followed by the compiler's listing.
void Dump(const graph::Subgraph& subgraph, const std::vector<Argument>& arguments,
          const std::string& listing);

}  // namespace tf_opencl::executor

#endif  // TF_OPENCL_CC_EXECUTOR_DUMP_H_
