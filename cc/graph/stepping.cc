#include "cc/graph/stepping.h"

#include <algorithm>
#include <optional>
#include <set>

#include "cc/graph/cluster_node.h"
#include "cc/graph/loops.h"
#include "cc/graph/offsets.h"
#include "cc/graph/selection.h"
#include "cc/graph/trip_count.h"

namespace tf_opencl::graph {
namespace {

using ir::DType;
using Link = Dataflow::Link;

class LoopRewriter {
 public:
  LoopRewriter(const Dataflow& flow, const Support& support, int frame)
      : flow_(flow), support_(support), frame_(frame), members_(WithInnerLoops(flow, frame)) {
    for (int id : members_) {
      const auto& inputs = flow.inputs(id);
      const auto is_late = [&](const Link& input) {
        return !flow.IsBackEdge(input) && body_.count(input.node);
      };
      if (IsOwn(id, "Switch") || std::any_of(inputs.begin(), inputs.end(), is_late))
        body_.insert(id);
      if (IsOwn(id, "LoopCond")) conditions_.push_back(id);
    }
  }

  const std::vector<int>& members() const { return members_; }

  bool CanStep(const Selection& selection) const {
    const auto is_fine = [&](int id) {
      const auto& op = support_.ops[id];
      if (!op || flow_.node(id).device != flow_.node(members_[0]).device) return false;
      if (!IsPlumbing(id)) return selection.Contains(id) || flow_.node(id).op == "Identity";
      const DType dtype = op->signature.inputs[0].dtype;
      if (IsOwn(id, "Merge") && dtype == DType::kResource) return PassesThrough(flow_, id);
      if (IsOwn(id, "Exit")) return IsOwn(DataOf(id).node, "Switch") && IsOwn(MergeOf(id), "Merge");
      return dtype != DType::kVariant;
    };
    if (conditions_.size() != 1 || !std::all_of(members_.begin(), members_.end(), is_fine))
      return false;
    // A loop within belongs to the condition or to the body as a whole.
    const auto is_torn = [&](int id) {
      const int frame = flow_.frame(id);
      return frame != frame_ && body_.count(id) != body_.count(flow_.frames()[frame].enters[0]);
    };
    if (std::any_of(members_.begin(), members_.end(), is_torn)) return false;
    const std::set<int> again = NeededByBody();
    return std::none_of(again.begin(), again.end(), [&](int id) {
      const std::vector<Port>& ports = support_.ops[id]->signature.inputs;
      return !flow_.Is(id, "Identity") && !ports.empty() && ports[0].dtype == DType::kResource;
    });
  }

  // Appends the op, and the nodes that keep the loop's names.
  void Emit(const ClusterOptions& options, std::vector<NodeDef>& nodes) {
    NodeDef loop = NewCarrier(kLoopOp, flow_.node(members_[0]).device, flow_);
    // The boundaries sort by Link, so its first number says whether the value stays the same.
    Boundary outputs;
    for (int id : members_) {
      if (!IsOwn(id, "Enter")) continue;
      const Link key = KeyOf(id);
      const DType dtype = support_.ops[id]->signature.inputs[0].dtype;
      const Residence residence = ResidenceOf(id, dtype);
      inputs_.Add(key, dtype, residence);
      if (!key.node) outputs.Add(key, dtype, residence);
    }
    std::vector<Edge> controls;
    for (const Link& key : inputs_.Seal(kClusterInputTypes, loop)) {
      const std::vector<Edge>& edges = flow_.node(key.index).inputs;
      loop.inputs.push_back(edges[0]);
      controls.insert(controls.end(), edges.begin() + 1, edges.end());
    }
    loop.inputs.insert(loop.inputs.end(), controls.begin(), controls.end());
    const std::vector<Link> carried = outputs.Seal(kClusterOutputTypes, loop);
    loop.attributes[kConditionAttribute] = Attribute::OfString(Condition().Encode());
    loop.attributes[kBodyAttribute] = Attribute::OfString(Step(carried).Encode());

    for (int id : members_) {
      const NodeDef& original = flow_.node(id);
      if (IsOwn(id, "Exit")) {
        const Link key = KeyOf(Side(MergeOf(id), /*back=*/false));
        NodeDef& exit = nodes.emplace_back(Remnant(original, loop.name));
        exit.op = "Identity";
        exit.attributes["T"] = original.Get("T");
        exit.inputs.insert(exit.inputs.begin(),
                           key.node ? flow_.node(key.index).inputs[0]
                                    : Edge{loop.name, outputs.tensors.at(key).position});
      } else if (options.preserved.count(original.name)) {
        nodes.push_back(Remnant(original, loop.name));
      }
    }
    nodes.push_back(std::move(loop));
  }

 private:
  // Whether the node is that part of this very loop.
  bool IsOwn(int id, std::string_view op) const {
    if (flow_.frame(id) != frame_ || flow_.node(id).op != op) return false;
    if (op == "Merge") return flow_.IsLoopMerge(id);
    return op != "Switch" || flow_.Is(flow_.inputs(id).at(1).node, "LoopCond");
  }
  bool IsPlumbing(int id) const { return IsOwn(id, flow_.node(id).op) && flow_.IsControlFlow(id); }

  Link DataOf(int id) const { return flow_.inputs(id).at(0); }
  int MergeOf(int exit) const { return DataOf(DataOf(exit).node).node; }
  // A Merge's NextIteration, or its Enter.
  int Side(int merge, bool back) const {
    const auto& inputs = flow_.inputs(merge);
    return inputs.at(flow_.IsBackEdge(inputs[0]) == back ? 0 : 1).node;
  }
  std::optional<int> MergeAfter(int enter) const {
    for (const Link& consumer : flow_.consumers(enter)) {
      if (!consumer.is_control() && IsOwn(consumer.node, "Merge")) return consumer.node;
    }
    return std::nullopt;
  }
  Link KeyOf(int enter) const {
    const std::optional<int> merge = MergeAfter(enter);
    return {!merge || PassesThrough(flow_, *merge), enter};
  }

  // Whether an op needs the value, or integers that are computed from it, while it is recorded.
  bool IsRead(int enter) const {
    std::set<int> seen;
    for (std::vector<int> pending = {enter}; !pending.empty();) {
      const int id = pending.back();
      pending.pop_back();
      if (!seen.insert(id).second || IsOwn(id, "Exit")) continue;
      for (const auto& [reader, input] : flow_.consumers(id)) {
        const SupportedOp& op = *support_.ops[reader];
        if (input == Edge::kControl || op.spec->shape_only) continue;
        if (op.signature.inputs.at(input).is_read) return true;
        const bool passes_on = flow_.IsControlFlow(reader) || flow_.Is(reader, "Identity");
        const bool counts =
            !op.signature.outputs.empty() && op.signature.outputs[0].dtype == DType::kInt32;
        if (passes_on ? input == 0 || flow_.Is(reader, "Merge") : counts) pending.push_back(reader);
      }
    }
    return false;
  }

  // An int32 that the device computes in each step, such as the tokens so far, stays there.
  Residence ResidenceOf(int enter, DType dtype) const {
    if (dtype == DType::kResource) return kVariable;
    if (KeyOf(enter).node) return dtype == DType::kInt32 || IsRead(enter) ? kHost : kDevice;
    if (dtype != DType::kInt32) return kDevice;
    const Link next = DataOf(Side(*MergeAfter(enter), /*back=*/true));
    return IsRead(enter) || IsCountedOnHost(flow_, support_, next) ? kHost : kDevice;
  }

  // Looks back through the plumbing, as far as a Merge, an Enter or a node that computes.
  Link Source(Link tensor) const {
    while (IsPlumbing(tensor.node) && !IsOwn(tensor.node, "Merge") && !IsOwn(tensor.node, "Enter"))
      tensor = DataOf(tensor.node);
    return tensor;
  }

  // The nodes of the condition whose values the body reads.
  std::set<int> NeededByBody() const {
    std::set<int> needed;
    for (auto id = members_.rbegin(); id != members_.rend(); ++id) {
      const bool hands_on = IsOwn(*id, "NextIteration");
      if ((IsPlumbing(*id) && !hands_on) || !(body_.count(*id) || needed.count(*id))) continue;
      for (const Link& input : flow_.inputs(*id)) {
        const int source = input.is_control() ? input.node : Source(input).node;
        const bool matters = !input.is_control() || (!body_.count(*id) && !hands_on);
        if (matters && !IsPlumbing(source) && !body_.count(source)) needed.insert(source);
      }
    }
    return needed;
  }

  // With `is_next`, the condition's nodes are those that look at the next values.
  Edge EdgeTo(Link tensor, bool is_next) const {
    const Link source = Source(tensor);
    const bool is_merge = IsOwn(source.node, "Merge");
    if (is_merge && is_next) return EdgeTo(DataOf(Side(source.node, /*back=*/true)), false);
    if (!is_merge && !IsOwn(source.node, "Enter"))
      return {flow_.node(source.node).name + (is_next ? "/$next" : ""), source.index};
    const int enter = is_merge ? Side(source.node, /*back=*/false) : source.node;
    return {kInputsNode, inputs_.tensors.at(KeyOf(enter)).position};
  }

  void Append(int id, bool is_next, GraphDef& body) const {
    NodeDef& node = body.nodes.emplace_back(Stripped(flow_.node(id)));
    node.name = EdgeTo({id, 0}, is_next).node;
    for (const Link& input : flow_.inputs(id)) {
      const bool is_beside = !IsPlumbing(input.node) && body_.count(input.node) == body_.count(id);
      if (!input.is_control() || is_beside) node.inputs.push_back(EdgeTo(input, is_next));
    }
  }

  // Adds the condition, and the node that lists the results.
  GraphDef Conclude(GraphDef body, std::vector<Edge> results, bool is_next) const {
    for (int id : members_) {
      if (!IsPlumbing(id) && !body_.count(id)) Append(id, is_next, body);
    }
    results.push_back(EdgeTo(DataOf(conditions_[0]), is_next));
    body.nodes.emplace_back().inputs = std::move(results);
    return body;
  }

  GraphDef Condition() const { return Conclude({}, {}, false); }

  GraphDef Step(const std::vector<Link>& carried) const {
    GraphDef body;
    const std::set<int> needed = NeededByBody();
    for (int id : members_) {
      if (!IsPlumbing(id) && (body_.count(id) || needed.count(id))) Append(id, false, body);
    }
    std::vector<Edge> results;
    for (const Link& key : carried) results.push_back(EdgeTo({*MergeAfter(key.index), 0}, true));
    return Conclude(std::move(body), std::move(results), true);
  }

  const Dataflow& flow_;
  const Support& support_;
  const int frame_;
  const std::vector<int> members_;  // With those of the loops within.
  std::set<int> body_;              // Those that follow a Switch. The others make up the condition.
  std::vector<int> conditions_;
  Boundary inputs_;
};

}  // namespace

GraphDef StepLoops(const Dataflow& flow, const ClusterOptions& options) {
  const Support support(flow, options);
  const Selection selection(flow, support);
  GraphDef graph;
  std::vector<bool> is_taken(flow.size());
  for (size_t frame = 0; frame < flow.frames().size(); ++frame) {
    if (selection.absorbed().loops[frame]) continue;
    LoopRewriter rewriter(flow, support, frame);
    if (!rewriter.CanStep(selection)) continue;
    rewriter.Emit(options, graph.nodes);
    for (int id : rewriter.members()) is_taken[id] = true;
  }
  for (int id = 0; id < flow.size(); ++id) {
    if (!is_taken[id]) graph.nodes.push_back(flow.node(id));
  }
  return graph;
}

SteppedLoop SteppedLoop::Of(const NodeDef& node, const OpDefs& definitions) {
  const auto types = [&](const char* list) { return node.Get(list).Types(); };
  const auto as_cluster = [&](const char* body, const std::vector<DType>& on_device,
                              std::vector<DType> on_host) {
    NodeDef cluster = node;
    cluster.op = kClusterOp;
    on_host.push_back(DType::kBool);
    cluster.attributes[kBodyAttribute] = node.Get(body);
    cluster.attributes[kClusterOutputTypes[kDevice]] = Attribute::OfTypes(on_device);
    cluster.attributes[kClusterOutputTypes[kHost]] = Attribute::OfTypes(on_host);
    return Subgraph::Of(std::move(cluster), definitions);
  };
  const auto on_device = types(kClusterOutputTypes[kDevice]),
             on_host = types(kClusterOutputTypes[kHost]);
  SteppedLoop loop{
      as_cluster(kConditionAttribute, {}, {}), as_cluster(kBodyAttribute, on_device, on_host), {}};
  const int first_on_host = types(kClusterInputTypes[kDevice]).size();
  for (size_t i = 0; i < on_device.size(); ++i) loop.carried.push_back(i);
  for (size_t i = 0; i < on_host.size(); ++i) loop.carried.push_back(first_on_host + i);
  return loop;
}

}  // namespace tf_opencl::graph
