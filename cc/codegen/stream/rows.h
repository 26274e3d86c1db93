// The work on a stream's rows: their statistics, and the factors that meet the weights.

#ifndef TF_OPENCL_CC_CODEGEN_STREAM_ROWS_H_
#define TF_OPENCL_CC_CODEGEN_STREAM_ROWS_H_

#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "cc/codegen/stream/frame.h"

namespace tf_opencl::compiler {

// Each method takes a pass, and goes through its first operand as its Walk says.
class RowWriter {
 public:
  explicit RowWriter(StreamFrame& frame) : frame_(frame), writer_(frame.writer) {}

  // Loads all that waits for no stage, if the work-items can hold it.
  void LoadEarly(const StreamPass& pass);
  // Into local memory.
  void Reduce(const StreamPass& pass, const std::string& results);
  // Computes a product's rows into local memory, if they need computing. Returns where they are.
  std::string Stage(const StreamPass& pass);

 private:
  // Neighbouring elements that one work-item takes. Spare ones take the last again.
  struct Run {
    Index row, column;
    Index first;         // In the operand.
    std::string is_own;  // A condition, or empty.
  };

  void ForEachRun(const Walk& walk, int64_t skipped_rows,
                  const std::function<void(const Run&)>& visit);

  StreamFrame& frame_;
  ExpressionWriter& writer_;
  // Walks of one shape get the very same indices, and so share what they load and compute.
  std::map<std::tuple<int64_t, int64_t, int64_t>, std::vector<Run>> held_;
};

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_CODEGEN_STREAM_ROWS_H_
