// Runs a subgraph's ops on lazy values.

#ifndef TF_OPENCL_CC_EXECUTOR_RECORDING_H_
#define TF_OPENCL_CC_EXECUTOR_RECORDING_H_

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "cc/graph/subgraph.h"
#include "cc/ir/value.h"

namespace tf_opencl::executor {

// What a later run must share with this one to reuse its plan, once a value on the host has been
// read: the inputs that the value depends on, or only the value, which each run then computes.
enum class Keying { kByInputs, kByOutcome };

// What the ops may ask of the run for which they are recorded.
struct Environment {
  ir::Values arguments;  // Two handles of one variable have the same value.
  std::function<std::string(const ir::Value&, Keying)> read;
  ir::Value counter;
  std::array<uint64_t, 2> nonce;
};

struct Recording {
  ir::Values outputs;
  // For each argument, what its variable is to hold afterwards; null if that is no different.
  ir::Values assigned;
  uint64_t counter_step = 0;
};

// Adds to the current graph.
Recording Record(const graph::Subgraph& subgraph, const Environment& environment);

}  // namespace tf_opencl::executor

#endif  // TF_OPENCL_CC_EXECUTOR_RECORDING_H_
