// Which scale a quantised weight has is said by a tensor with an element for each k. It nearly
// always counts up in even groups, but only the device can know that.

#ifndef TF_OPENCL_CC_PASSES_STREAM_GROUPS_H_
#define TF_OPENCL_CC_PASSES_STREAM_GROUPS_H_

#include <cstdint>
#include <functional>

#include "cc/ir/node.h"

namespace tf_opencl::compiler {

// Whether the tensor that a placeholder stands for differs from even groups, as an int32 scalar.
using GroupCheck = std::function<const ir::Node*(const ir::Node* placeholder, int64_t groups)>;

// The same for any tensor.
const ir::Node* DiffersFromEvenGroups(const ir::Node* tensor, int64_t groups);

// The same weights, with each such tensor replaced by what GuessedGroups describes.
const ir::Node* WithGuessedGroups(const ir::Node* weights, int64_t k, const GroupCheck& check);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_PASSES_STREAM_GROUPS_H_
