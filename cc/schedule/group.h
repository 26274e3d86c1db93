// A group of anchors that one kernel computes.

#ifndef TF_OPENCL_CC_SCHEDULE_GROUP_H_
#define TF_OPENCL_CC_SCHEDULE_GROUP_H_

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "cc/ir/node.h"
#include "cc/schedule/anchors.h"

namespace tf_opencl::compiler {

struct Group {
  // The product, stream, routine, chain or loop, the first reduction, or a concatenation in place.
  // Null if all members are element-wise.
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

// Some bytes into the memory of a node.
struct Home {
  const ir::Node* node;
  int64_t offset = 0;

  bool operator==(const Home& other) const { return node == other.node && offset == other.offset; }
};

struct FusedGraph {
  // A node lives in memory of its own, unless it is written in place.
  Home HomeOf(const ir::Node* node) const {
    const auto entry = homes.find(node);
    if (entry == homes.end()) return {node};
    const Home outer = HomeOf(entry->second.node);
    return {outer.node, outer.offset + entry->second.offset};
  }
  // Whether the node's memory starts at a multiple of ir::kVectorAlignment.
  bool IsAligned(const ir::Node* node) const {
    const Home home = HomeOf(node);
    return ir::IsAligned(home.node) && home.offset % ir::kVectorAlignment == 0;
  }
  // Whether the group's kernel takes `node` from memory or from an argument.
  bool IsForeign(const ir::Node* node, const Group& group) const {
    const auto holds = [&](const ir::Nodes& nodes) {
      return std::find(nodes.begin(), nodes.end(), node) != nodes.end();
    };
    if (ir::IsGiven(node)) return true;
    // A chain or a loop computes all of its formulas, even what some other kernel stores.
    if (group.HeadAs<ir::ChainNode>() || group.HeadAs<ir::LoopNode>())
      return holds(group.head->operands);
    if (!anchors.Contains(node) || holds(group.members)) return false;
    // So does a stream, whose formula may have such a node in common with the rest of the graph.
    if (!group.HeadAs<ir::StreamNode>()) return true;
    return std::any_of(group.members.begin(), group.members.end(), [&](const ir::Node* member) {
      const std::vector<Read>& reads = anchors.ExpressionOf(member).reads;
      return std::any_of(reads.begin(), reads.end(),
                         [&](const Read& read) { return read.source == node; });
    });
  }

  Anchors anchors;
  std::vector<Group> groups = {};
  std::unordered_map<const ir::Node*, Home> homes = {};
};

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_SCHEDULE_GROUP_H_
