#include "cc/graph/offsets.h"

#include <algorithm>
#include <optional>
#include <set>

#include "cc/ir/element.h"

namespace tf_opencl::graph {
namespace {

using Link = Dataflow::Link;

// An entry of a vector of int32: a constant, or a tensor plus a constant.
struct Entry {
  std::optional<Link> tensor;
  int64_t constant;
};

class Vectors {
 public:
  explicit Vectors(const Dataflow& flow) : flow_(flow) {}

  // Empty if the graph doesn't show the entries one by one.
  std::vector<Entry> EntriesOf(Link vector) const {
    std::vector<Entry> entries;
    if (flow_.Is(vector.node, "Pack")) {
      for (const Link& input : flow_.inputs(vector.node)) {
        if (!input.is_control()) entries.push_back(Scalar(input));
      }
    }
    // TensorFlow turns a Pack of one scalar into this. The entries are a vector's, so it was one.
    if (flow_.Is(vector.node, "ExpandDims"))
      entries.push_back(Scalar(flow_.inputs(vector.node)[0]));
    for (int64_t constant : Constants(vector)) entries.push_back({std::nullopt, constant});
    return entries;
  }

 private:
  ir::Dims Constants(Link tensor) const {
    if (!flow_.Is(tensor.node, "Const")) return {};
    const HostTensor value = flow_.node(tensor.node).Get("value").Tensor();
    const int64_t count = ir::NumElements(value.shape);
    if (value.dtype != ir::DType::kInt32 || count > kMostEntries) return {};
    ir::Dims constants;
    const bool is_uniform = value.bytes.size() == sizeof(int32_t);
    for (int64_t i = 0; i < count; ++i) {
      const char* bytes = value.bytes.data() + (is_uniform ? 0 : i * sizeof(int32_t));
      constants.push_back(ir::DecodeInt(bytes, value.dtype));
    }
    return constants;
  }

  Entry Scalar(Link tensor) const {
    if (const ir::Dims own = Constants(tensor); own.size() == 1) return {std::nullopt, own[0]};
    for (int side = 0; side < 2 && flow_.Is(tensor.node, "AddV2"); ++side) {
      const auto& terms = flow_.inputs(tensor.node);
      const ir::Dims added = Constants(terms.at(side));
      if (added.size() != 1) continue;
      const Entry rest = Scalar(terms.at(1 - side));
      return {rest.tensor, rest.constant + added[0]};
    }
    return {tensor, 0};
  }

  static constexpr int64_t kMostEntries = 32;

  const Dataflow& flow_;
};

// A size of -1 reaches to the end of its axis.
bool HasFixedSize(const std::vector<Entry>& begin, const std::vector<Entry>& size) {
  for (size_t axis = 0; axis < size.size(); ++axis) {
    const bool may_move = begin.size() != size.size() || begin[axis].tensor;
    if (may_move && !size[axis].tensor && size[axis].constant < 0) return false;
  }
  return !size.empty();
}

// Each term that moves must be an index, or a range from i to i + n in steps of 1.
bool HasFixedSize(const NodeDef& node, const std::vector<Entry>& begin,
                  const std::vector<Entry>& end, const std::vector<Entry>& steps) {
  const auto has = [&](const char* mask, size_t term) {
    return node.Find(mask) && (node.Get(mask).Int() >> term & 1);
  };
  if (begin.empty() || begin.size() != end.size() || begin.size() != steps.size()) return false;
  for (size_t term = 0; term < begin.size(); ++term) {
    const std::optional<Link>&first = begin[term].tensor, &last = end[term].tensor;
    if (steps[term].tensor || steps[term].constant != 1) return false;
    if ((!first && !last) || has("shrink_axis_mask", term)) continue;
    const bool move_together = first && last && !(*first < *last) && !(*last < *first);
    if (!move_together || has("begin_mask", term) || has("end_mask", term)) return false;
  }
  return true;
}

}  // namespace

bool IsCountedOnHost(const Dataflow& flow, const Support& support, Link tensor) {
  std::set<int> seen;
  for (std::vector<int> pending = {tensor.node}; !pending.empty();) {
    const int id = pending.back();
    pending.pop_back();
    const auto& op = support.ops[id];
    if (!seen.insert(id).second || !op || op->spec->shape_only) continue;
    if (flow.IsLoopMerge(id) || flow.Is(id, "Enter")) continue;
    for (size_t i = 0; i < op->signature.inputs.size(); ++i) {
      if (flow.Is(id, "Switch") && i == 1) continue;
      if (op->signature.inputs[i].dtype != ir::DType::kInt32) return false;
      pending.push_back(flow.inputs(id).at(i).node);
    }
  }
  return true;
}

bool IsMereOffset(const Dataflow& flow, const Support& support, int id, int input) {
  const NodeDef& node = flow.node(id);
  const bool is_slice = node.op == "Slice" && input == 1;
  const bool is_subscript = node.op == "StridedSlice" && (input == 1 || input == 2);
  if (!is_slice && !is_subscript) return false;
  if (support.ops[id]->signature.inputs.at(input).dtype != ir::DType::kInt32) return false;
  const auto entries = [&](int index) {
    return Vectors(flow).EntriesOf(flow.inputs(id).at(index));
  };
  return (is_slice ? HasFixedSize(entries(1), entries(2))
                   : HasFixedSize(node, entries(1), entries(2), entries(3))) &&
         IsCountedOnHost(flow, support, flow.inputs(id)[input]);
}

}  // namespace tf_opencl::graph
