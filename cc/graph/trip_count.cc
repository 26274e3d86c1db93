#include "cc/graph/trip_count.h"

#include <algorithm>
#include <limits>

#include "cc/base/arithmetic.h"
#include "cc/ir/element.h"

namespace tf_opencl::graph {
namespace {

using Link = Dataflow::Link;
using Number = std::optional<int64_t>;

constexpr int64_t kLargest = std::numeric_limits<int32_t>::max();

struct Counter {
  int64_t start;
  int64_t rise;
};

class Analysis {
 public:
  explicit Analysis(const Dataflow& flow) : flow_(flow) {}

  Number MostSteps(int condition) const {
    const auto& inputs = flow_.inputs(condition);
    if (flow_.Is(condition, "Less")) {
      const std::optional<Counter> counter = CounterOf(Source(inputs.at(0)));
      const Number limit = Highest(inputs.at(1));
      if (!counter || !limit || *limit + counter->rise > kLargest) return std::nullopt;
      return CeilDiv(std::max<int64_t>(*limit - counter->start, 0), counter->rise);
    }
    Number fewest;
    if (IsConjunction(condition)) {
      for (const Link& input : inputs) {
        const Number steps = input.is_control() ? std::nullopt : MostSteps(input.node);
        if (steps && (!fewest || *steps < *fewest)) fewest = steps;
      }
    }
    return fewest;
  }

  bool IsCounted(int condition) const {
    const auto& inputs = flow_.inputs(condition);
    if (flow_.Is(condition, "Less"))
      return Rise(Source(inputs.at(0))) && IsSteady(inputs.at(1).node);
    return IsConjunction(condition) &&
           std::any_of(inputs.begin(), inputs.end(), [&](const Link& input) {
             return !input.is_control() && IsCounted(input.node);
           });
  }

  // Whether the node's value is the same in each step of the loop, or else follows from its
  // counters.
  bool IsSteady(int node, bool or_counted = false) const {
    const int id = Source({node, 0});
    if (flow_.IsLoopMerge(id)) return PassesThrough(id) || (or_counted && CounterOf(id));
    if (flow_.Is(id, "Enter") || flow_.Is(id, "Const")) return true;
    const auto& inputs = flow_.inputs(id);
    return !flow_.Is(id, "ReadVariableOp") &&
           std::all_of(inputs.begin(), inputs.end(), [&](const Link& input) {
             return input.is_control() || IsSteady(input.node, or_counted);
           });
  }

  bool PassesThrough(int merge) const {
    return IsCarried(merge) && Source(Handed(merge, true)) == merge;
  }

 private:
  bool IsConjunction(int id) const {
    return flow_.Is(id, "LoopCond") || flow_.Is(id, "Identity") || flow_.Is(id, "LogicalAnd");
  }

  Link Input(int id, int index) const { return flow_.inputs(id).at(index); }

  // Looks back through the nodes that pass a value on within one step.
  int Source(Link tensor) const {
    while (flow_.Is(tensor.node, "Identity") || flow_.Is(tensor.node, "Switch"))
      tensor = Input(tensor.node, 0);
    return tensor.node;
  }

  bool IsCarried(int id) const {
    return flow_.IsLoopMerge(id) &&
           (flow_.Is(Input(id, 0).node, "Enter") || flow_.Is(Input(id, 1).node, "Enter"));
  }

  // Of a loop's Merge: what the first step gets, or what each step hands to the next.
  Link Handed(int merge, bool to_next_step) const {
    const int side = flow_.IsBackEdge(Input(merge, 0)) == to_next_step ? 0 : 1;
    return Input(Input(merge, side).node, 0);
  }

  // The node whose value this is in every step, or one that changes in a loop.
  int Invariant(Link tensor) const {
    for (;;) {
      const int id = Source(tensor);
      if (flow_.Is(id, "Enter")) {
        tensor = Input(id, 0);
      } else if (PassesThrough(id)) {
        tensor = Handed(id, false);
      } else {
        return id;
      }
    }
  }

  Number Constant(Link tensor) const {
    const int id = Invariant(tensor);
    if (!flow_.Is(id, "Const")) return std::nullopt;
    const HostTensor value = flow_.node(id).Get("value").Tensor();
    if (value.dtype != ir::DType::kInt32 || ir::NumElements(value.shape) != 1) return std::nullopt;
    return ir::DecodeInt(value.bytes.data(), value.dtype);
  }

  Number Rise(int merge) const {
    if (!IsCarried(merge)) return std::nullopt;
    const int sum = Source(Handed(merge, true));
    if (!flow_.Is(sum, "AddV2") && !flow_.Is(sum, "Add")) return std::nullopt;
    const int own_side = Source(Input(sum, 0)) == merge ? 0 : 1;
    const Number rise = Constant(Input(sum, 1 - own_side));
    return Source(Input(sum, own_side)) == merge && rise && *rise >= 1 ? rise : std::nullopt;
  }

  std::optional<Counter> CounterOf(int merge) const {
    const Number rise = Rise(merge), start = rise ? Constant(Handed(merge, false)) : std::nullopt;
    if (!start) return std::nullopt;
    return Counter{*start, *rise};
  }

  Number Highest(Link limit) const {
    const int exit = Invariant(limit);
    if (!flow_.Is(exit, "Exit")) return Constant(limit);
    const Link last = Input(exit, 0);
    const std::optional<Counter> counter = CounterOf(Source(last));
    if (!counter || !flow_.Is(last.node, "Switch")) return std::nullopt;
    const Number steps = MostSteps(Input(last.node, 1).node);
    if (!steps || *steps > kLargest / counter->rise) return std::nullopt;
    return counter->start + *steps * counter->rise;
  }

  const Dataflow& flow_;
};

}  // namespace

bool IsCounted(const Dataflow& flow, int loop_condition) {
  return Analysis(flow).IsCounted(loop_condition);
}

bool HangsOnCounters(const Dataflow& flow, int loop_condition) {
  return Analysis(flow).IsSteady(loop_condition, /*or_counted=*/true);
}

bool PassesThrough(const Dataflow& flow, int merge) { return Analysis(flow).PassesThrough(merge); }

std::optional<int64_t> MostSteps(const Dataflow& flow, int loop_condition) {
  return Analysis(flow).MostSteps(loop_condition);
}

}  // namespace tf_opencl::graph
