#include "cc/schedule/fusion.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "cc/ir/graph.h"
#include "cc/schedule/column_sums.h"
#include "cc/schedule/dependencies.h"
#include "cc/schedule/reduce_layout.h"
#include "cc/schedule/stream/formula.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;

// What one kernel takes at most. An epilogue is repeated for each element of a register tile.
constexpr size_t kMaxMembers = 24;
constexpr size_t kMaxReads = 64;
constexpr int kMaxCost = 800;
constexpr int kMaxEpilogueCost = 96;
constexpr int kMaxReductions = 6;
// How many of a tensor's latest readers are tried as siblings.
constexpr size_t kSiblingsTried = 4;

bool SameShape(const ir::ReduceNode& a, const ir::ReduceNode& b) {
  return a.outer == b.outer && a.length == b.length && a.inner == b.inner && a.parts == b.parts &&
         a.is_window == b.is_window;
}

// The elements that are visited to compute `anchor`.
int64_t DomainSize(const Node* anchor) {
  return anchor->As<ir::ReduceNode>() ? anchor->operands[0]->size : anchor->size;
}

// Whether a reduction passes once over all of the source, through transposes or concatenations.
bool ReducesRearranged(const Node* anchor, const Read& read) {
  if (!anchor->As<ir::ReduceNode>() || read.lines_up()) return false;
  const auto keeps_all = [](const Node* node) {
    return node->As<ir::ConcatNode>() || node->size == node->operands[0]->size;
  };
  return read.source->size == DomainSize(anchor) ||
         std::all_of(read.through.begin(), read.through.end(), keeps_all);
}

bool OpensGroup(const Node* anchor) {
  return MultipliesOrConvolves(anchor) || anchor->HasResults() || ir::IsAssembled(anchor);
}

class Fuser {
 public:
  Fuser(const ir::Computation& computation, const Target& target)
      : target_(target), graph_{Anchors(computation.Roots())} {
    for (const auto& update : computation.updates) new_values_.insert(update.value);
    for (const auto& update : computation.updates) NotePartners(update.value);
    for (const Node* anchor : graph_.anchors.list()) Place(anchor);
    for (const Node* root : computation.Roots()) needed_.insert(root);
    for (const auto& update : computation.updates) Store(update);
  }

  FusedGraph Finish() && {
    for (size_t id = 0; id < graph_.groups.size(); ++id) {
      Group& group = graph_.groups[id];
      group.dependencies = order_.Direct(id);
      for (const Node* member : group.members) {
        const bool copies_onto_itself = member->As<ir::CopyNode>() &&
                                        graph_.HomeOf(member) == graph_.HomeOf(member->operands[0]);
        if (needed_.count(member) && !copies_onto_itself && !ir::IsAssembled(member))
          group.stored.push_back(member);
      }
    }
    return std::move(graph_);
  }

 private:
  struct Load {
    size_t reads = 0;
    int cost = 0;
    int reductions = 0;
  };

  const std::vector<Read>& ReadsOf(const Node* anchor) const {
    return graph_.anchors.ExpressionOf(anchor).reads;
  }

  int GroupOf(const Node* node) const {
    const auto entry = group_of_.find(node);
    return entry == group_of_.end() ? -1 : entry->second;
  }

  // Siblings read the same input, or results of the same kernel.
  const Node* Provider(const Node* source) const {
    const int group = GroupOf(source);
    return group < 0 ? source : graph_.groups[group].members[0];
  }

  // A weight's update reads those of its averages. It can join them only if they share a kernel,
  // even where they have no input in common, as with a sparse gradient and its square.
  void NotePartners(const Node* new_value) {
    const Node* partner = nullptr;
    for (const Read& read : ReadsOf(new_value)) {
      if (!read.lines_up() || !new_values_.count(read.source)) continue;
      if (partner) partners_.insert({{partner, read.source}, {read.source, partner}});
      partner = read.source;
    }
  }

  int NewGroup(int64_t size) {
    graph_.groups.emplace_back().size = size;
    loads_.emplace_back();
    return order_.Add();
  }

  void Place(const Node* anchor) {
    if (const auto* result = anchor->As<ir::ResultNode>()) {
      const Node* call = anchor->operands[0];
      group_of_[anchor] = GroupOf(call);
      graph_.groups[GroupOf(call)].members.push_back(anchor);
      if (const Node* start = ir::InitialOf(call, result->output))
        graph_.homes[anchor] = graph_.HomeOf(start);
      return;
    }
    if (ir::IsAssembled(anchor)) {
      int64_t offset = 0;
      for (const Node* piece : anchor->operands) {
        graph_.homes[piece] = {anchor, offset};
        offset += piece->bytes();
      }
    }
    const int best = OpensGroup(anchor) ? -1 : BestGroup(anchor);
    Join(anchor, best >= 0 ? best : NewGroup(DomainSize(anchor)));
  }

  // The group that spares `anchor` the most memory traffic, or -1.
  int BestGroup(const Node* anchor) {
    std::map<int, int64_t> savings;
    for (const Read& read : ReadsOf(anchor)) {
      const int64_t bytes = read.source->bytes();
      if (GroupOf(read.source) >= 0) savings[GroupOf(read.source)] += 2 * bytes;
      if (const auto found = rearranging_reductions_.find(read.source);
          found != rearranging_reductions_.end()) {
        const auto& [id, views] = found->second;
        if (ReducesRearranged(anchor, read) || read.through == views) savings[id] += bytes;
      }
      if (!read.lines_up()) continue;
      const std::vector<int>& siblings = siblings_[Provider(read.source)];
      for (size_t i = 0; i < std::min(siblings.size(), kSiblingsTried); ++i) {
        savings[siblings.rbegin()[i]] += bytes;
      }
    }
    if (const auto partner = partners_.find(anchor); partner != partners_.end()) {
      if (const int id = GroupOf(partner->second); id >= 0) savings[id] += anchor->bytes();
    }
    for (size_t i = 1; target_.is_repeated && i <= std::min(graph_.groups.size(), kSiblingsTried);
         ++i)
      savings.try_emplace(graph_.groups.size() - i, 0);
    int best = -1;
    for (const auto& [id, saving] : savings) {
      if ((best < 0 || saving >= savings[best]) && CanJoin(anchor, id)) best = id;
    }
    return best;
  }

  bool Fits(const Node* anchor, const Group& group) const {
    const auto* reduce = anchor->As<ir::ReduceNode>();
    if (group.head && MultipliesOrConvolves(group.head)) {
      if (reduce)
        return reduce->parts > 1 && reduce->parts == PartsInEpilogue(anchor, group.head, target_);
      const bool is_stream = group.HeadAs<ir::StreamNode>();
      // A copy would keep a stream from sharing its launch with those that have none.
      if (is_stream && anchor->As<ir::CopyNode>() && HasSiblings(*group.HeadAs<ir::StreamNode>()))
        return false;
      // Updates do better in one launch for all variables than in each product's epilogue.
      return (is_stream || HasEpilogue(group.head)) && anchor->size == group.size &&
             !new_values_.count(anchor);
    }
    if (const auto* lead = group.HeadAs<ir::ReduceNode>()) {
      if (reduce) return SameShape(*reduce, *lead);
      return anchor->size == group.size || (anchor->size == group.head->size && lead->parts == 1);
    }
    return !group.head && DomainSize(anchor) == group.size;
  }

  bool CanJoin(const Node* anchor, int id) const {
    const Group& group = graph_.groups[id];
    const Expression& expression = graph_.anchors.ExpressionOf(anchor);
    const Load& load = loads_[id];
    const bool is_epilogue = group.head && HasEpilogue(group.head);
    const int max_cost = is_epilogue ? kMaxEpilogueCost : kMaxCost;
    const int max_reductions = is_epilogue ? kMaxColumnSums : kMaxReductions;
    if (!Fits(anchor, group) || group.members.size() >= kMaxMembers ||
        load.reads + expression.reads.size() > kMaxReads ||
        load.cost + expression.cost > max_cost ||
        (anchor->As<ir::ReduceNode>() && load.reductions >= max_reductions)) {
      return false;
    }
    const auto* reduce = group.HeadAs<ir::ReduceNode>();
    for (const Read& read : expression.reads) {
      const int source = GroupOf(read.source);
      if (source == id) {
        if (!read.lines_up() && !(reduce && SpreadsResult(read.through, *reduce))) {
          return false;
        }
      } else if (source >= 0 && order_.DependsOn(source, id)) {
        return false;
      }
    }
    return true;
  }

  void Join(const Node* anchor, int id) {
    Group& group = graph_.groups[id];
    const Expression& expression = graph_.anchors.ExpressionOf(anchor);
    if (!group.head && (anchor->As<ir::ReduceNode>() || OpensGroup(anchor))) group.head = anchor;
    group.members.push_back(anchor);
    group_of_[anchor] = id;
    loads_[id].reads += expression.reads.size();
    loads_[id].cost += expression.cost;
    loads_[id].reductions += anchor->As<ir::ReduceNode>() != nullptr;

    for (const Read& read : expression.reads) {
      const int source = GroupOf(read.source);
      // A loader takes its operands from memory, whatever its index.
      const bool lines_up = read.lines_up() && !MultipliesOrConvolves(anchor);
      if (source == id) {
        group.has_passes |= !lines_up;
        continue;
      }
      needed_.insert(read.source);
      if (source >= 0) order_.Connect(source, id);
      readers_[read.source].push_back({id, lines_up});
      if (ReducesRearranged(anchor, read))
        rearranging_reductions_[read.source] = {id, read.through};
      std::vector<int>& siblings = siblings_[Provider(read.source)];
      if (lines_up && !std::count(siblings.begin(), siblings.end(), id)) siblings.push_back(id);
    }
  }

  // Whether the group can overwrite `variable` without spoiling it for a reader.
  bool CanOverwrite(int id, const Node* variable) {
    const Group& group = graph_.groups[id];
    for (const Reader& reader : readers_[variable]) {
      const bool same_work_item =
          reader.lines_up && !group.has_passes && !(group.head && group.head->HasResults());
      if (reader.group == id ? !same_work_item : order_.DependsOn(reader.group, id)) return false;
    }
    return true;
  }

  void Store(const ir::Computation::Update& update) {
    // For the result of a routine, this is the copy that it starts from.
    const Node* first = graph_.HomeOf(update.value).node;
    int id = GroupOf(first);
    if (!CanOverwrite(id, update.variable)) {
      first = ir::PrivateCopy(update.value);
      id = NewGroup(first->size);
      graph_.groups[id].members.push_back(first);
      needed_.insert(first);
      order_.Connect(GroupOf(update.value), id);
    }
    for (const Reader& reader : readers_[update.variable]) order_.Connect(reader.group, id);
    graph_.homes[first] = {update.variable};
    graph_.groups[id].writes_variable = true;
  }

  struct Reader {
    int group;
    bool lines_up;
  };

  const Target& target_;
  FusedGraph graph_;
  Dependencies order_;
  std::vector<Load> loads_;
  std::unordered_map<const Node*, int> group_of_;
  std::unordered_map<const Node*, std::vector<Reader>> readers_;
  std::unordered_map<const Node*, std::vector<int>> siblings_;
  // For each source, the latest such group and the views that it reads through.
  std::unordered_map<const Node*, std::pair<int, ir::Nodes>> rearranging_reductions_;
  std::unordered_set<const Node*> new_values_;
  std::unordered_map<const Node*, const Node*> partners_;
  std::unordered_set<const Node*> needed_;
};

}  // namespace

ir::Computation WithOwnRoots(ir::Computation computation) {
  ir::Nodes roots = computation.Roots();
  std::unordered_set<const Node*> taken;
  for (const Node*& root : roots) {
    if (ir::IsGiven(root) || !taken.insert(root).second) root = ir::PrivateCopy(root);
  }
  computation.SetRoots(roots);
  for (ir::Computation::Update& update : computation.updates) {
    // One kernel must do all of the writing to a variable.
    if (ir::IsAssembled(update.value)) update.value = ir::PrivateCopy(update.value);
  }
  return computation;
}

FusedGraph Fuse(const ir::Computation& computation, const Target& target) {
  return Fuser(computation, target).Finish();
}

}  // namespace tf_opencl::compiler
