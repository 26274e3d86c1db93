#include "cc/graph/unique_rows.h"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "cc/base/strings.h"
#include "cc/graph/dataflow.h"
#include "cc/graph/signature.h"
#include "cc/graph/support.h"
#include "cc/ir/element.h"

namespace tf_opencl::graph {
namespace {

using Link = Dataflow::Link;

// What a tensor has to do with the count. kRows has one row for each of the kIndices, kShape
// starts with the count, and kPlaces is Unique's other output, which padding doesn't change.
enum class Role { kNone, kIndices, kRows, kShape, kCount, kPlaces };

const std::set<std::string> kElementwise = {
    "Abs", "Add", "AddV2",   "Cast",  "Identity", "Maximum", "Minimum", "Mul",
    "Neg", "Pow", "RealDiv", "Rsqrt", "Sign",     "Sqrt",    "Square",  "Sub"};

// Follows the count of one Unique through the graph.
class Trace {
 public:
  Trace(const Dataflow& flow, const ClusterOptions& options, const RankOf& rank_of)
      : flow_(flow), options_(options), rank_of_(rank_of) {}

  // The nodes to mark. None, if the padding could show anywhere.
  std::vector<int> From(int unique) && {
    if (!RunsHere(unique) || MayBeFetched(unique)) return {};
    const ir::DType dtype = flow_.node(unique).Get("T").Type();
    if (!ops::kIndices.Contains(dtype)) return {};
    roles_ = {{{unique, 0}, Role::kIndices}, {{unique, 1}, Role::kPlaces}};
    std::vector<int> marked = {unique};
    for (int id : flow_.order()) {
      const auto is_padded = [&](const Link& input) {
        return RoleOf(input) != Role::kNone && RoleOf(input) != Role::kPlaces;
      };
      const auto& inputs = flow_.inputs(id);
      if (std::none_of(inputs.begin(), inputs.end(), is_padded)) continue;
      if (IsUpdate(id)) {
        if (StartsWith(flow_.node(id).op, "ResourceSparseApply")) marked.push_back(id);
        continue;
      }
      const Role role = ResultOf(id);
      if (role == Role::kNone || MayBeFetched(id)) return {};
      roles_[{id, 0}] = role;
    }
    return marked;
  }

 private:
  Role RoleOf(const Link& tensor) const {
    const auto role = roles_.find(tensor);
    return role == roles_.end() ? Role::kNone : role->second;
  }

  std::vector<Role> InputRoles(int id) const {
    std::vector<Role> roles;
    for (const Link& input : flow_.inputs(id)) {
      if (!input.is_control()) roles.push_back(RoleOf(input));
    }
    return roles;
  }

  // A function preserves its stateful nodes, but never fetches them.
  bool MayBeFetched(int id) const {
    const bool is_in_function =
        flow_.Is(id, "ResourceGather") && flow_.Is(flow_.Origin(flow_.inputs(id)[0]).node, "_Arg");
    return options_.preserved.count(flow_.node(id).name) && !is_in_function;
  }

  bool RunsHere(int id) const {
    NodeDef node = flow_.node(id);
    const OpDef* definition = options_.definitions.Find(node.op);
    const ops::OpSpec* spec = SpecFor(node);
    if (!definition || !spec || !IsPlacedOn(node.device, options_.device_type)) return false;
    definition->FillDefaults(node);
    return HasKernel(node, *definition, *spec, options_.available);
  }

  bool IsConstant(int id, int input, int64_t number) const {
    const NodeDef& node = flow_.node(flow_.inputs(id)[input].node);
    if (node.op != "Const" || !ops::kIndices.Contains(node.Get("dtype").Type())) return false;
    const HostTensor tensor = node.Get("value").Tensor();
    return ir::NumElements(tensor.shape) == 1 &&
           ir::DecodeInt(tensor.bytes.data(), tensor.dtype) == number;
  }

  int64_t IntAttribute(int id, const char* name) const {
    const Attribute* attribute = flow_.node(id).Find(name);
    return attribute ? attribute->Int() : 0;
  }

  // Takes indices and their rows, and nothing else that is padded.
  bool IsUpdate(int id) const {
    const std::string& op = flow_.node(id).op;
    std::vector<Role> roles = InputRoles(id);
    if (!RunsHere(id)) return false;
    if (StartsWith(op, "ResourceScatter") && !StartsWith(op, "ResourceScatterNd"))
      return roles == std::vector{Role::kNone, Role::kIndices, Role::kRows};
    roles.erase(std::remove(roles.begin(), roles.end(), Role::kNone), roles.end());
    return StartsWith(op, "ResourceSparseApply") &&
           roles == std::vector{Role::kRows, Role::kIndices};
  }

  // Whether no axis of another operand is matched with the count.
  bool KeepsRowsApart(int id, const std::vector<Role>& roles) const {
    if (roles.size() == 1) return roles[0] == Role::kRows;
    const auto rank = [&](int input) { return rank_of_(flow_.node(id).inputs[input]); };
    if (roles == std::vector{Role::kRows, Role::kRows}) return rank(0) && rank(0) == rank(1);
    const int other = roles[0] == Role::kRows;
    return roles[!other] == Role::kRows && roles[other] == Role::kNone && rank(other) == 0;
  }

  Role ResultOf(int id) const {
    const std::string& op = flow_.node(id).op;
    const std::vector<Role> roles = InputRoles(id);
    const auto given = [](bool condition, Role role) { return condition ? role : Role::kNone; };
    if (op == "Identity") return roles[0];
    if (op == "Shape") return given(roles[0] == Role::kIndices, Role::kShape);
    if (op == "Size") return given(roles[0] == Role::kIndices, Role::kCount);
    if (op == "StridedSlice") {
      const int64_t other_masks =
          IntAttribute(id, "ellipsis_mask") | IntAttribute(id, "new_axis_mask");
      return given(roles[0] == Role::kShape && IsConstant(id, 1, 0) && IsConstant(id, 2, 1) &&
                       IsConstant(id, 3, 1) && IntAttribute(id, "shrink_axis_mask") == 1 &&
                       other_masks == 0,
                   Role::kCount);
    }
    if (!RunsHere(id)) return Role::kNone;
    if (op == "UnsortedSegmentSum")
      return given(roles == std::vector{Role::kNone, Role::kPlaces, Role::kCount}, Role::kRows);
    if (op == "ResourceGather" || op == "GatherV2") {
      return given(roles[0] == Role::kNone && roles[1] == Role::kIndices &&
                       IntAttribute(id, "batch_dims") == 0 &&
                       (op == "ResourceGather" || IsConstant(id, 2, 0)),
                   Role::kRows);
    }
    return given(kElementwise.count(op) && KeepsRowsApart(id, roles), Role::kRows);
  }

  const Dataflow& flow_;
  const ClusterOptions& options_;
  const RankOf& rank_of_;
  std::map<Link, Role> roles_;
};

}  // namespace

void PadUniques(GraphDef& graph, const ClusterOptions& options, const RankOf& rank_of) {
  const auto is_unique = [](const NodeDef& node) { return node.op == "Unique"; };
  if (std::none_of(graph.nodes.begin(), graph.nodes.end(), is_unique)) return;
  const Dataflow flow(graph);
  if (flow.HasBrokenLoop()) return;
  for (int id : flow.order()) {
    if (!is_unique(flow.node(id))) continue;
    for (int marked : Trace(flow, options, rank_of).From(id))
      graph.nodes[marked].attributes[kPaddedAttribute] = Attribute::OfInt(1);
  }
}

}  // namespace tf_opencl::graph
