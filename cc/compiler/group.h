// A group of anchors that one kernel computes.

#ifndef TF_OPENCL_CC_COMPILER_GROUP_H_
#define TF_OPENCL_CC_COMPILER_GROUP_H_

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "cc/compiler/anchors.h"
#include "cc/ir/node.h"

namespace tf_opencl::compiler {

struct Group {
  // The product, the routine or the first reduction. Null if all members are element-wise.
  const ir::Node* head = nullptr;
  // The elements that the kernel visits. Beside a reduction, a member has either this size or
  // that of the result.
  int64_t size = 0;
  // Some member reads the result of a reduction for each of the elements that went into it.
  bool has_passes = false;
  ir::Nodes members;  // Operands first.
  ir::Nodes stored;   // The members that are needed outside.
  bool writes_variable = false;
  std::vector<int> dependencies;  // Groups that must run first.

  template <typename T>
  const T* HeadAs() const {
    return head ? head->As<T>() : nullptr;
  }
};

struct FusedGraph {
  // The node whose memory `node` lives in: itself, unless it is written in place.
  const ir::Node* Home(const ir::Node* node) const {
    const auto entry = homes.find(node);
    return entry == homes.end() ? node : Home(entry->second);
  }

  Anchors anchors;
  std::vector<Group> groups = {};
  std::unordered_map<const ir::Node*, const ir::Node*> homes = {};
};

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_COMPILER_GROUP_H_
