// Which scale a quantised weight has is said by a tensor with an element for each k. It nearly
// always counts up in even groups, but only the device can know that.

#ifndef TF_OPENCL_CC_PASSES_STREAM_GROUPS_H_
#define TF_OPENCL_CC_PASSES_STREAM_GROUPS_H_

#include <cstdint>

#include "cc/ir/node.h"

namespace tf_opencl::compiler {

// The same weights, with each such tensor replaced by what GuessedGroups describes.
const ir::Node* WithGuessedGroups(const ir::Node* weights, int64_t k);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_PASSES_STREAM_GROUPS_H_
