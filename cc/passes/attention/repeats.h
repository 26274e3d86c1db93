// A mask is usually the same for all heads, and often for all samples.

#ifndef TF_OPENCL_CC_PASSES_ATTENTION_REPEATS_H_
#define TF_OPENCL_CC_PASSES_ATTENTION_REPEATS_H_

#include <cstdint>

#include "cc/ir/value.h"

namespace tf_opencl::compiler {

// How a batch of matrices repeats: it is [outer, distinct, inner], and only the middle matters.
class Repeats {
 public:
  // As far as the views in the expression of `matrices` show.
  explicit Repeats(const ir::Value& matrices);

  int64_t distinct() const { return distinct_; }
  // From [batch, rows, columns] to [distinct, rows, columns], and back.
  ir::Value Dropped(const ir::Value& matrices) const;
  ir::Value Restored(const ir::Value& matrices) const;

 private:
  int64_t outer_ = 1, distinct_, inner_ = 1;
};

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_PASSES_ATTENTION_REPEATS_H_
