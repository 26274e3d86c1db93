// Kernels with reductions, together with their producers, consumers and siblings.
//
// A team of work-items takes each slot (see ReduceLayout). It passes over the slot's elements
// once for each reduction that needs the result of another: softmax takes three passes.

#include <algorithm>
#include <functional>
#include <map>

#include "cc/base/arithmetic.h"
#include "cc/base/strings.h"
#include "cc/compiler/codegen/expression_writer.h"
#include "cc/compiler/codegen/kernels.h"
#include "cc/compiler/codegen/spelling.h"
#include "cc/compiler/reduce_layout.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;
using Method = ir::ReduceNode::Method;

// On a CPU a slot is a lot of work, and small groups spread it better over the cores.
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
  while (reduce.inner > 1 && lanes > 1 && shared_bytes * lanes > target.device->info().local_memory)
    lanes /= 2;
  return LayOut(reduce, lanes, group.has_passes, target);
}

class ReduceWriter {
 public:
  explicit ReduceWriter(KernelWriter& kernel)
      : kernel_(kernel),
        group_(kernel.group()),
        reduce_(*group_.HeadAs<ir::ReduceNode>()),
        layout_(ChooseLayout(kernel)),
        results_(reduce_.inner == 1 ? 1 : layout_.lanes),
        group_size_(kernel.target().is_gpu ? kernel.target().group_size
                                           : std::min(kCpuGroupSize, kernel.target().group_size)),
        writer_(kernel, layout_.lanes) {}

  KernelCode Write() {
    FindSlot();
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
    writer_.Open("if (active && rank == 0)");
    writer_.Store(results, result_, results_);
    writer_.Close();
    return kernel_.Finish(reduce_.is_window ? "window" : "reduce", writer_.code(),
                          CeilDiv(layout_.slots, group_size_ / layout_.team), group_size_,
                          shared_bytes_);
  }

 private:
  struct Accumulator {
    const Node* node;
    std::string name;
    std::string mean = {};  // Of the work-item's own elements, for a centered sum.

    std::string With(const std::string& other) const {
      if (node->As<ir::ReduceNode>()->method == Method::kScaled) {
        return StrCat("multiply_scaled_", RegisterTypeName(ir::RealType(node->dtype)), "(", name,
                      ", ", other, ")");
      }
      return SpellCombination(node->As<ir::ReduceNode>()->reduction, node->dtype, name, other);
    }
  };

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

  // Declares `rank`, the work-item's place in its team, and the steps [begin, end) of its slot.
  void FindSlot() {
    const std::string slots = kernel_.Size(layout_.slots);
    writer_.Line("const int id = get_local_id(0);");
    if (layout_.team == 1) {
      writer_.Line("const int team = 1, rank = 0;");
      writer_.Line("const idx slot = group * GROUP_SIZE + id;");
      writer_.Line(StrCat("if (slot >= ", slots, ") return;"));
      writer_.Line("const bool active = true;");
    } else {
      const std::string width_bits = reduce_.inner == 1 ? "0" : kernel_.Word(Log2(layout_.width));
      writer_.Line(StrCat("const int width_bits = ", width_bits,
                          ", team_bits = ", kernel_.Word(Log2(layout_.team)), ";"));
      writer_.Line("const int width = 1 << width_bits, team = 1 << team_bits;");
      writer_.Line("const int rank = (id >> width_bits) & (team - 1);");
      writer_.Line(
          "const idx wanted = group * (GROUP_SIZE >> team_bits) + "
          "(id >> (width_bits + team_bits) << width_bits) + (id & (width - 1));");
      // Spare work-items must still reach the barriers, so they shadow a slot that exists.
      writer_.Line(StrCat("const bool active = wanted < ", slots, ";"));
      writer_.Line("const idx slot = active ? wanted : 0;");
    }

    IndexSpace& space = writer_.space();
    const Index slot = space.Variable("slot", layout_.slots);
    const int64_t columns = reduce_.inner / results_;
    const Index row = space.Divide(slot, columns);
    const Index column = space.Remainder(slot, columns) * results_;
    const Index outer = space.Divide(row, reduce_.parts);
    first_ = outer * (reduce_.length * reduce_.inner) + column;
    result_ = slot * results_;
    total_steps_ = reduce_.length * results_ / layout_.lanes;
    if (reduce_.is_window) return;

    std::string begin = "0", end = kernel_.Size(total_steps_);
    if (reduce_.parts > 1) {
      const std::string steps = kernel_.Size(layout_.steps);
      begin = StrCat(writer_.Spell(space.Remainder(row, reduce_.parts)), " * ", steps);
      end = StrCat("min(begin + ", steps, ", ", end, ")");
    }
    writer_.Line(StrCat("const idx begin = ", begin, ", end = active ? ", end, " : 0;"));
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
        const std::string step = writer_.Let("idx", StrCat("rank + ", i, " * team"));
        visit(at(step), writer_.Let("bool", step + " < end"));
      }
    } else {
      if (kernel_.target().is_gpu) writer_.Line("#pragma unroll 4");
      writer_.Open("for (idx step = begin + rank; step < end; step += team)");
      visit(at("step"), "");
      writer_.Close();
    }
  }

  std::string NewVariable(ir::DType dtype, const std::string& initial) {
    const std::string name = writer_.NewName();
    writer_.Line(StrCat(RegisterTypeName(dtype), " ", name, " = ", initial, ";"));
    return name;
  }

  void WritePass(const ir::Nodes& reductions, const ir::Nodes& stored) {
    std::vector<Accumulator> lanes;
    std::string count;  // Of the work-item's steps, if a sum is centered.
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
      const std::string only_if = guard.empty() ? "" : "if (" + guard + ") ";
      if (!count.empty()) writer_.Line(StrCat(only_if, count, " = ", count, " + 1;"));
      for (size_t i = 0; i < lanes.size(); ++i) {
        std::string value =
            writer_.Element(lanes[i].node->operands[0], index + i % layout_.lanes, guard);
        if (!lanes[i].mean.empty()) value = MoveMean(lanes[i], value, count);
        writer_.Line(StrCat(only_if, lanes[i].name, " = ", lanes[i].With(value), ";"));
      }
      writer_.Store(stored, index, layout_.lanes, guard);
    });
    if (!count.empty()) CenterOnSlot(lanes, count);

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
    const std::string type = RegisterTypeName(lane.node->dtype);
    // A true division has a branch, which would keep the loads of later steps behind it.
    const std::string rough = writer_.Let("float", StrCat("native_recip(", count, ")"));
    const std::string weight =
        writer_.Let(type, ir::NeedsFp64(lane.node->dtype)
                              ? "1.0 / " + count
                              : StrCat(rough, " * (2 - ", count, " * ", rough, ")"));
    const std::string rest = writer_.Let(type, StrCat("(", count, " - 1) * ", weight));
    const std::string distance = writer_.Let(type, StrCat(value, " - ", lane.mean));
    writer_.Line(StrCat(lane.mean, " = ", lane.mean, " + ", distance, " * ", weight, ";"));
    return writer_.Let(type, StrCat(distance, " * ", rest, " * ", distance));
  }

  // Moves each centered sum from the mean of its own elements to that of the whole slot.
  void CenterOnSlot(const std::vector<Accumulator>& lanes, const std::string& count) {
    const int sharing = layout_.lanes / results_;
    const std::string fraction = StrCat(count, " / ((end - begin) * ", sharing, ")");
    std::vector<Accumulator> centered, weighted;
    for (const Accumulator& lane : lanes) {
      if (lane.mean.empty()) continue;
      const ir::DType dtype = lane.node->dtype;
      const std::string type = RegisterTypeName(dtype);
      const std::string weight = writer_.Let(type, StrCat("(", type, ")", fraction));
      centered.push_back(lane);
      weighted.push_back({lane.node, NewVariable(dtype, StrCat(lane.mean, " * ", weight))});
    }
    const int64_t unused_from = shared_bytes_;
    const std::vector<Accumulator> means = Combine(weighted);
    shared_bytes_ = unused_from;  // The totals that follow take at least as much.
    if (layout_.team > 1) writer_.Line("barrier(CLK_LOCAL_MEM_FENCE);");
    for (size_t i = 0; i < centered.size(); ++i) {
      const Accumulator& lane = centered[i];
      const std::string distance = writer_.Let(RegisterTypeName(lane.node->dtype),
                                               StrCat(lane.mean, " - ", means[i / sharing].name));
      writer_.Line(StrCat(lane.name, " = ",
                          lane.With(StrCat(count, " * ", distance, " * ", distance)), ";"));
    }
  }

  // From the lanes of each reduction to its totals for the slot.
  std::vector<Accumulator> Combine(const std::vector<Accumulator>& lanes) {
    std::vector<Accumulator> totals;
    for (size_t i = 0; i < lanes.size(); ++i) {
      if (results_ > 1 || i % layout_.lanes == 0) {
        totals.push_back(lanes[i]);
      } else {
        writer_.Line(StrCat(totals.back().name, " = ", totals.back().With(lanes[i].name), ";"));
      }
    }
    if (layout_.team > 1 && !totals.empty()) CombineTeam(totals);
    return totals;
  }

  // A tree through local memory, which leaves each total with every work-item of the team.
  void CombineTeam(const std::vector<Accumulator>& totals) {
    for (const Accumulator& total : totals) {
      const std::string type = RegisterTypeName(total.node->dtype);
      writer_.Line(StrCat("__local ", type, "* ", total.name, "_all = (__local ", type,
                          "*)(shared + ", shared_bytes_ / 16, ") + id;"));
      writer_.Line(StrCat("*", total.name, "_all = ", total.name, ";"));
      shared_bytes_ += RoundUp(ir::SizeOf(total.node->dtype) * group_size_, 16);
    }
    writer_.Line("barrier(CLK_LOCAL_MEM_FENCE);");
    writer_.Open("for (int reach = team / 2; reach > 0; reach /= 2)");
    writer_.Open("if (rank < reach)");
    for (const Accumulator& total : totals) {
      const std::string other = writer_.Let(RegisterTypeName(total.node->dtype),
                                            total.name + "_all[reach << width_bits]");
      writer_.Line(StrCat("*", total.name, "_all = ", total.name, " = ", total.With(other), ";"));
    }
    writer_.Close();
    writer_.Line("barrier(CLK_LOCAL_MEM_FENCE);");
    writer_.Close();
    for (const Accumulator& total : totals) {
      writer_.Line(StrCat(total.name, " = ", total.name, "_all[-(rank << width_bits)];"));
    }
  }

  KernelWriter& kernel_;
  const Group& group_;
  const ir::ReduceNode& reduce_;
  const ReduceLayout layout_;
  const int results_;  // Elements in a slot.
  const int group_size_;
  ExpressionWriter writer_;
  Index first_;   // Of the slot's elements, in what is reduced,
  Index result_;  // and in the result.
  int64_t total_steps_ = 0;
  int64_t shared_bytes_ = 0;
};

}  // namespace

KernelCode WriteReduceKernel(KernelWriter& kernel) { return ReduceWriter(kernel).Write(); }

}  // namespace tf_opencl::compiler
