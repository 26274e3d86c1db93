// Kernels with reductions, together with their producers, consumers and siblings.
//
// A team of work-items takes each cell (see ReduceLayout). It passes over the cell's elements
// once for each reduction that needs the result of another: softmax takes three passes.

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "cc/base/arithmetic.h"
#include "cc/base/strings.h"
#include "cc/codegen/expression_writer.h"
#include "cc/codegen/kernels.h"
#include "cc/codegen/spelling.h"
#include "cc/schedule/reduce_layout.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;
using Method = ir::ReduceNode::Method;

// On a CPU a cell is a lot of work, and small groups spread it better over the cores.
constexpr int kCpuGroupSize = 8;

int Log2(int power) { return __builtin_ctz(power); }

ReduceLayout ChooseLayout(const KernelWriter& kernel) {
  const Group& group = kernel.group();
  const ir::ReduceNode& reduce = *group.HeadAs<ir::ReduceNode>();
  const Target& target = kernel.target();
  int lanes = ChooseLanes(kernel, reduce.inner == 1 ? reduce.length : reduce.inner);
  int64_t shared_bytes = 0;
  for (const Node* member : group.members) {
    if (member->As<ir::ReduceNode>()) shared_bytes += ir::SizeOf(member->dtype) * target.group_size;
  }
  while (reduce.inner > 1 && lanes > 1 && shared_bytes * lanes > target.chip.local_memory)
    lanes /= 2;
  return LayOut(reduce, lanes, group.has_passes, target);
}

// How far to unroll the loop over steps. The loads of all these steps want registers at once.
int StepsInFlight(const KernelWriter& kernel, int lanes) {
  constexpr int kMost = 4, kRoomy = 128;
  if (!kernel.target().is_gpu()) return 0;
  const int registers = kernel.target().family->registers;
  if (registers > kRoomy) return kMost;
  const FusedGraph& graph = kernel.graph();
  std::set<const Node*> tensors;
  for (const Node* member : kernel.group().members) {
    if (!graph.anchors.Contains(member)) continue;
    for (const Read& read : graph.anchors.ExpressionOf(member).reads) {
      if (read.source->size > 1 && graph.IsForeign(read.source, kernel.group()))
        tensors.insert(read.source);
    }
  }
  int steps = kMost;
  while (steps > 1 && steps * lanes * static_cast<int>(tensors.size()) > registers) steps /= 2;
  return steps;
}

class ReduceWriter {
 public:
  explicit ReduceWriter(KernelWriter& kernel)
      : kernel_(kernel),
        group_(kernel.group()),
        reduce_(*group_.HeadAs<ir::ReduceNode>()),
        layout_(ChooseLayout(kernel)),
        results_(reduce_.inner == 1 ? 1 : layout_.lanes),
        group_size_(kernel.target().is_gpu() ? kernel.target().group_size
                                             : std::min(kCpuGroupSize, kernel.target().group_size)),
        writer_(kernel, layout_.lanes) {}

  KernelCode Write() {
    FindCell();
    const std::map<const Node*, int> passes = PassesBefore();
    int last = 0;
    for (const auto& [member, count] : passes) last = std::max(last, count);
    for (int pass = 0; pass <= last; ++pass) {
      ir::Nodes reductions, stored;
      for (const Node* member : group_.members) {
        if (member->As<ir::ReduceNode>() && passes.at(member) == pass + 1)
          reductions.push_back(member);
      }
      for (const Node* node : group_.stored) {
        if (node->size == group_.size && passes.at(node) == pass) stored.push_back(node);
      }
      if (!reductions.empty() || !stored.empty()) WritePass(reductions, stored);
    }

    ir::Nodes results;
    for (const Node* node : group_.stored) {
      if (node->size != group_.size) results.push_back(node);
    }
    writer_.Open(If{"active && rank == 0"});
    writer_.Store(results, result_, results_);
    writer_.Close();
    return kernel_.Finish(
        reduce_.is_window ? "window" : "reduce", writer_.Take(),
        {CeilDiv(layout_.cells, group_size_ / layout_.team), group_size_, shared_bytes_});
  }

 private:
  struct Accumulator {
    const Node* node;
    std::string name;
    std::string mean = {};  // Of the work-item's own elements, for a centered sum.

    Assignment Take(const std::string& other) const {
      const ir::ReduceNode& reduce = *node->As<ir::ReduceNode>();
      if (reduce.method != Method::kScaled)
        return {name, SpellCombination(reduce.reduction, node->dtype, name, other)};
      return {name, StrCat("multiply_scaled_", RegisterType(ir::RealType(node->dtype)), "(", name,
                           ", ", other, ")")};
    }
  };

  void Define(const Type& type, const std::string& name, const std::string& value) {
    writer_.Add(Definition{{type, name}, value});
  }

  // How many passes must have ended before each member is known.
  std::map<const Node*, int> PassesBefore() const {
    std::map<const Node*, int> passes;
    for (const Node* member : group_.members) {
      int count = 0;
      for (const Read& read : kernel_.graph().anchors.ExpressionOf(member).reads) {
        if (passes.count(read.source)) count = std::max(count, passes[read.source]);
      }
      passes[member] = count + (member->As<ir::ReduceNode>() != nullptr);
    }
    return passes;
  }

  // Declares `rank`, the work-item's place in its team, and the steps [begin, end) of its cell.
  void FindCell() {
    const std::string cells = kernel_.Size(layout_.cells);
    Define(kInt, "id", "get_local_id(0)");
    if (layout_.team == 1) {
      Define(kInt, "team", "1");
      Define(kInt, "rank", "0");
      Define(kIndex, "cell", "group * GROUP_SIZE + id");
      writer_.Add(OnlyIf("cell >= " + cells, Return{}));
      Define(kBool, "active", "true");
    } else {
      Define(kInt, "width_bits", reduce_.inner == 1 ? "0" : kernel_.Word(Log2(layout_.width)));
      Define(kInt, "team_bits", kernel_.Word(Log2(layout_.team)));
      Define(kInt, "width", "1 << width_bits");
      Define(kInt, "team", "1 << team_bits");
      Define(kInt, "rank", "(id >> width_bits) & (team - 1)");
      Define(kIndex, "wanted",
             "group * (GROUP_SIZE >> team_bits) + "
             "(id >> (width_bits + team_bits) << width_bits) + (id & (width - 1))");
      // Spare work-items must still reach the barriers, so they shadow a cell that exists.
      Define(kBool, "active", "wanted < " + cells);
      Define(kIndex, "cell", "active ? wanted : 0");
    }

    IndexSpace& space = writer_.space();
    const Index cell = space.Variable("cell", layout_.cells);
    const int64_t columns = reduce_.inner / results_;
    const Index row = space.Divide(cell, columns);
    const Index column = space.Remainder(cell, columns) * results_;
    const Index outer = space.Divide(row, reduce_.parts);
    first_ = outer * (reduce_.length * reduce_.inner) + column;
    result_ = cell * results_;
    total_steps_ = reduce_.length * results_ / layout_.lanes;
    if (reduce_.is_window) return;

    std::string begin = "0", end = kernel_.Size(total_steps_);
    if (reduce_.parts > 1) {
      const std::string steps = kernel_.Size(layout_.steps);
      begin = StrCat(writer_.Spell(space.Remainder(row, reduce_.parts)), " * ", steps);
      end = StrCat("min(begin + ", steps, ", ", end, ")");
    }
    Define(kIndex, "begin", begin);
    Define(kIndex, "end", StrCat("active ? ", end, " : 0"));
  }

  // Calls `visit` with the position of each of the work-item's steps, and a guard for it.
  void ForEachStep(const std::function<void(const Index&, const std::string&)>& visit) {
    const int64_t stride = reduce_.inner == 1 ? layout_.lanes : reduce_.inner;
    const auto at = [&](const std::string& step) {
      return first_ + writer_.space().Variable(step, total_steps_) * stride;
    };
    const int64_t own_steps = CeilDiv(layout_.steps, layout_.team);
    if (reduce_.is_window) {
      for (int64_t step = 0; step < total_steps_; ++step) visit(first_ + step * stride, "");
    } else if (group_.has_passes && layout_.team > 1 && own_steps <= kMaxHeldSteps) {
      // Without a loop, later passes find the elements still in registers.
      for (int i = 0; i < own_steps; ++i) {
        const std::string step = writer_.Let(kIndex, StrCat("rank + ", i, " * team"));
        visit(at(step), writer_.Let(kBool, step + " < end"));
      }
    } else {
      writer_.Open(Loop{{{kIndex, "step"}, "begin + rank"},
                        "step < end",
                        "step += team",
                        StepsInFlight(kernel_, layout_.lanes)});
      visit(at("step"), "");
      writer_.Close();
    }
  }

  std::string NewVariable(ir::DType dtype, const std::string& initial) {
    const std::string name = writer_.NewName();
    writer_.Add(Definition{{RegisterType(dtype), name}, initial, /*is_mutable=*/true});
    return name;
  }

  void WritePass(const ir::Nodes& reductions, const ir::Nodes& stored) {
    std::vector<Accumulator> lanes;
    std::string count;  // Of the work-item's steps, if a sum is centered. Those have no guard.
    for (const Node* node : reductions) {
      const ir::ReduceNode& reduce = *node->As<ir::ReduceNode>();
      const ir::Value identity = ir::IdentityOf(reduce.reduction, node->dtype);
      if (reduce.method == Method::kScaled) kernel_.Include("scaled", ir::RealType(node->dtype));
      for (int lane = 0; lane < layout_.lanes; ++lane) {
        lanes.push_back({node, NewVariable(node->dtype, SpellLiteral(identity.node()))});
        if (reduce.method != Method::kCentered) continue;
        lanes.back().mean = NewVariable(node->dtype, "0");
        if (count.empty()) count = NewVariable(ir::DType::kFloat32, "0");
      }
    }
    ForEachStep([&](const Index& index, const std::string& guard) {
      if (!count.empty()) writer_.Add(Assignment{count, count + " + 1"});
      for (size_t i = 0; i < lanes.size(); ++i) {
        std::string value =
            writer_.Element(lanes[i].node->operands[0], index + i % layout_.lanes, guard);
        if (!lanes[i].mean.empty()) value = MoveMean(lanes[i], value, count);
        writer_.Add(OnlyIf(guard, lanes[i].Take(value)));
      }
      writer_.Store(stored, index, layout_.lanes, guard);
    });
    if (!count.empty()) CenterOnCell(lanes, count);

    const std::vector<Accumulator> totals = Combine(lanes);
    for (size_t i = 0; i < totals.size(); ++i) {
      if (results_ == 1) {
        writer_.DefineOnly(totals[i].node, totals[i].name);
      } else {
        writer_.Define(totals[i].node, result_ + i % results_, totals[i].name);
      }
    }
  }

  // A step of Welford's method. Returns what the element adds to the sum of squares.
  std::string MoveMean(const Accumulator& lane, const std::string& value,
                       const std::string& count) {
    const Type type = RegisterType(lane.node->dtype);
    // A true division has a branch, which would keep the loads of later steps behind it.
    const std::string rough = writer_.Let(kFloat, StrCat("native_recip(", count, ")"));
    const std::string weight =
        writer_.Let(type, ir::NeedsFp64(lane.node->dtype)
                              ? "1.0 / " + count
                              : StrCat(rough, " * (2 - ", count, " * ", rough, ")"));
    const std::string rest = writer_.Let(type, StrCat("(", count, " - 1) * ", weight));
    const std::string distance = writer_.Let(type, StrCat(value, " - ", lane.mean));
    writer_.Add(Assignment{lane.mean, StrCat(lane.mean, " + ", distance, " * ", weight)});
    return writer_.Let(type, StrCat(distance, " * ", rest, " * ", distance));
  }

  // Moves each centered sum from the mean of its own elements to that of the whole cell.
  void CenterOnCell(const std::vector<Accumulator>& lanes, const std::string& count) {
    const int sharing = layout_.lanes / results_;
    const std::string fraction = StrCat(count, " / ((end - begin) * ", sharing, ")");
    std::vector<Accumulator> centered, weighted;
    for (const Accumulator& lane : lanes) {
      if (lane.mean.empty()) continue;
      const ir::DType dtype = lane.node->dtype;
      const Type type = RegisterType(dtype);
      const std::string weight = writer_.Let(type, StrCat("(", type, ")", fraction));
      centered.push_back(lane);
      weighted.push_back({lane.node, NewVariable(dtype, StrCat(lane.mean, " * ", weight))});
    }
    const int64_t unused_from = shared_bytes_;
    const std::vector<Accumulator> means = Combine(weighted);
    shared_bytes_ = unused_from;  // The totals that follow take at least as much.
    if (layout_.team > 1) writer_.Add(Barrier{});
    for (size_t i = 0; i < centered.size(); ++i) {
      const Accumulator& lane = centered[i];
      const std::string distance = writer_.Let(RegisterType(lane.node->dtype),
                                               StrCat(lane.mean, " - ", means[i / sharing].name));
      writer_.Add(lane.Take(StrCat(count, " * ", distance, " * ", distance)));
    }
  }

  // From the lanes of each reduction to its totals for the cell.
  std::vector<Accumulator> Combine(const std::vector<Accumulator>& lanes) {
    std::vector<Accumulator> totals;
    for (size_t i = 0; i < lanes.size(); ++i) {
      if (results_ > 1 || i % layout_.lanes == 0) {
        totals.push_back(lanes[i]);
      } else {
        writer_.Add(totals.back().Take(lanes[i].name));
      }
    }
    if (layout_.team > 1 && !totals.empty()) CombineTeam(totals);
    return totals;
  }

  // Leaves each total with every work-item of the team. Those in one subgroup exchange theirs, and
  // a tree through local memory does the rest.
  void CombineTeam(const std::vector<Accumulator>& totals) {
    const int subgroup = kernel_.UseSubgroups(group_size_);
    if (subgroup > 1) {
      writer_.Open(
          Loop{{{kInt, "mask"}, "width"}, "mask < min(width * team, SUBGROUP_SIZE)", "mask *= 2"});
      for (const Accumulator& total : totals) {
        const Type type = RegisterType(total.node->dtype);
        writer_.Add(total.Take(writer_.Let(type, kernel_.Shuffle(type, total.name, "mask"))));
      }
      writer_.Close();
      if (layout_.width * layout_.team <= subgroup) return;
    }
    // So many neighbouring ranks now have the same totals.
    const std::string alike =
        subgroup > 1 ? writer_.Let(kInt, "max(SUBGROUP_SIZE >> width_bits, 1)") : "1";
    for (const Accumulator& total : totals) {
      const Type pointer = RegisterType(total.node->dtype).Pointer(Type::Space::kLocal);
      Define(pointer, total.name + "_all",
             StrCat("(", pointer, ")(shared + ", shared_bytes_ / 16, ") + id"));
      writer_.Add(Assignment{StrCat("*", total.name, "_all"), total.name});
      shared_bytes_ += RoundUp(ir::SizeOf(total.node->dtype) * group_size_, 16);
    }
    writer_.Add(Barrier{});
    writer_.Open(Loop{{{kInt, "reach"}, "team / 2"}, "reach >= " + alike, "reach /= 2"});
    writer_.Open(If{"rank < reach"});
    for (const Accumulator& total : totals) {
      writer_.Add(total.Take(
          writer_.Let(RegisterType(total.node->dtype), total.name + "_all[reach << width_bits]")));
      writer_.Add(Assignment{StrCat("*", total.name, "_all"), total.name});
    }
    writer_.Close();
    writer_.Add(Barrier{});
    writer_.Close();
    for (const Accumulator& total : totals) {
      writer_.Add(Assignment{total.name, total.name + "_all[-(rank << width_bits)]"});
    }
  }

  KernelWriter& kernel_;
  const Group& group_;
  const ir::ReduceNode& reduce_;
  const ReduceLayout layout_;
  const int results_;  // Elements in a cell.
  const int group_size_;
  ExpressionWriter writer_;
  Index first_;   // Of the cell's elements, in what is reduced,
  Index result_;  // and in the result.
  int64_t total_steps_ = 0;
  int64_t shared_bytes_ = 0;
};

}  // namespace

KernelCode WriteReduceKernel(KernelWriter& kernel) { return ReduceWriter(kernel).Write(); }

}  // namespace tf_opencl::compiler
