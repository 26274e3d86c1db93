#include "cc/executor/recording.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "cc/executor/branches.h"
#include "cc/executor/rolling.h"
#include "cc/ir/element.h"
#include "cc/ir/evaluate.h"
#include "cc/ir/graph.h"

namespace tf_opencl::executor {
namespace {

using graph::Subgraph;
using ir::Value;

// Keeps the arithmetic on shapes from growing into long expressions.
Value FoldShapeArithmetic(const Value& x) {
  constexpr int64_t kMaxElements = 32;
  const ir::Node* node = x.node();
  const bool folds = x.dtype() == ir::DType::kInt32 && x.size() <= kMaxElements && node->is_known &&
                     node->on_host && !node->As<ir::ConstantNode>();
  return folds ? ir::Constant(ir::Evaluate(node, nullptr), x.dtype(), x.shape()) : x;
}

Value ConstantOf(const graph::NodeDef& node) {
  graph::HostTensor tensor = node.Get("value").Tensor();
  const bool is_uniform = static_cast<int>(tensor.bytes.size()) == ir::SizeOf(tensor.dtype);
  const Value value =
      ir::Constant(std::move(tensor.bytes), tensor.dtype, is_uniform ? ir::Dims() : tensor.shape);
  return ir::BroadcastTo(value, tensor.shape);
}

struct ById {
  bool operator()(const ir::Node* a, const ir::Node* b) const { return a->id < b->id; }
};
// What each variable that has been assigned holds now, by the node of its first value.
using Variables = std::map<const ir::Node*, Value, ById>;

Value ValueIn(const Variables& variables, const Value& initial) {
  const auto entry = variables.find(initial.node());
  return entry == variables.end() ? initial : entry->second;
}

class Recorder : public ops::OpCall {
 public:
  Recorder(const Subgraph& subgraph, const Environment& environment, const Decisions& decisions)
      : subgraph_(subgraph), environment_(environment), branches_(subgraph, decisions) {}

  Recording Run() {
    outputs_.resize(subgraph_.steps.size());
    RecordSteps(0, subgraph_.steps.size());
    for (const Subgraph::Source& source : subgraph_.results)
      recording_.outputs.push_back(ValueOf(source));
    for (const Value& argument : environment_.arguments) {
      // Taking the entry out leaves a second handle of the variable with nothing to write.
      const auto entry = variables_.extract(argument.node());
      const bool changed = entry && entry.mapped().node() != argument.node();
      recording_.assigned.push_back(changed ? entry.mapped() : Value());
    }
    return recording_;
  }

  const std::string& op() const override { return step_->node.op; }
  int num_inputs() const override { return static_cast<int>(step_->inputs.size()); }
  Value Input(int index) const override { return ValueOf(step_->inputs.at(index)); }
  int num_outputs() const override { return static_cast<int>(step_->output_types.size()); }
  ir::DType OutputType(int index) const override { return step_->output_types.at(index); }

  ir::Dims Read(const Value& x) override { return Decode(x, ir::DecodeInt); }
  ir::Dims ReadOutcome(const Value& x) override {
    return Decode(x, ir::DecodeInt, Keying::kByOutcome);
  }
  std::vector<double> ReadFloats(const Value& x) override { return Decode(x, ir::DecodeFloat); }

  Value Variable(int index) override {
    const Value initial = Input(index);
    if (initial.dtype() == ir::DType::kResource)
      Fail(step_->spec->without_variable, op(), " needs a variable that has a value");
    return ValueIn(variables_, initial);
  }

  void Assign(int index, const Value& value) override {
    const Value initial = Input(index);
    Require(value.shape() == initial.shape(), "Cannot update variable with shape ", initial.shape(),
            " using a Tensor with shape ", value.shape(), ", shapes must be equal.");
    if (value.size() == 0) return;
    const Value changed =
        branches_.IfLive(StepIndex(), ir::Cast(value, initial.dtype()), Variable(index));
    variables_[initial.node()] = changed;
    branches_.Charge(StepIndex(), changed);
  }

  Value Counter(uint64_t step) override {
    const Value before =
        environment_.counter + ir::IntScalar(recording_.counter_step, ir::DType::kUint64);
    recording_.counter_step += step;
    return before;
  }
  uint64_t Nonce(int which) const override { return environment_.nonce.at(which); }

  bool HasAttr(const std::string& name) const override { return step_->node.Find(name); }
  int64_t IntAttr(const std::string& name) const override { return Attr(name).Int(); }
  double FloatAttr(const std::string& name) const override { return Attr(name).Float(); }
  bool BoolAttr(const std::string& name) const override { return Attr(name).Bool(); }
  std::string StringAttr(const std::string& name) const override { return Attr(name).String(); }
  std::vector<std::string> StringsAttr(const std::string& name) const override {
    return Attr(name).Strings();
  }
  ir::DType TypeAttr(const std::string& name) const override { return Attr(name).Type(); }
  ir::Dims IntsAttr(const std::string& name) const override { return Attr(name).Ints(); }
  std::vector<double> FloatsAttr(const std::string& name) const override {
    return Attr(name).Floats();
  }
  ir::Dims ShapeAttr(const std::string& name) const override {
    return Attr(name).Shape().value_or(ir::Dims{kUnknownRank});
  }

 private:
  const graph::Attribute& Attr(const std::string& name) const { return step_->node.Get(name); }

  Value ValueOf(const Subgraph::Source& source) const {
    return (source.step == Subgraph::Source::kInput ? environment_.arguments
                                                    : outputs_[source.step])
        .at(source.index);
  }

  const std::string& OpAt(size_t step) const { return subgraph_.steps.at(step).node.op; }

  int StepIndex() const { return static_cast<int>(step_ - subgraph_.steps.data()); }

  void RecordSteps(size_t next, size_t end) {
    while (next < end) next = subgraph_.IsLoopMerge(next) ? RecordLoop(next) : RecordStep(next);
  }

  // These return the step that comes next.
  size_t RecordStep(size_t index) {
    step_ = &subgraph_.steps[index];
    const std::string& name = step_->node.name;
    ir::Graph::Current().BeginOp(name);
    if (!branches_.Enter(index)) return index + 1;
    try {
      outputs_[index] = op() == "Merge" ? branches_.Merge(index, outputs_) : RunStep();
      if (op() == "Switch" && OpAt(std::max(step_->inputs.at(1).step, 0)) != "LoopCond")
        branches_.Split(index, Input(1));
      for (const Value& output : outputs_[index]) branches_.Charge(index, output);
    } catch (const Error& error) {
      branches_.DoubtIfConditional(index);
      if (!subgraph_.is_cluster) throw;
      // TensorFlow replaces the tag with the place where the user made the op.
      Fail(error.code(), error.what(), "\n\t [[{{node ", name, "}}]] [Op:", op(), "]");
    }
    return index + 1;
  }

  // Clustering takes only loops that are sure to end.
  size_t RecordLoop(size_t first_merge) {
    const Subgraph::Loop loop = subgraph_.LoopAt(first_merge);
    ir::Values carried;
    for (const Subgraph::Source& source : loop.entering) carried.push_back(ValueOf(source));
    InterruptWatch watch;
    bool is_over = false;
    for (int64_t unrolled = 0;; ++unrolled) {
      watch.Check();
      // The first step may still change a shape, by broadcasting.
      const bool may_roll = unrolled < 2 && !loop.is_nested;
      const Variables before = may_roll ? variables_ : Variables();
      LoopSource source{carried, {}, ir::Graph::Current().num_nodes(), {}, {}};
      const Value goes_on = RecordCondition(loop, carried);
      if (is_over || !ReadOutcome(goes_on).at(0)) break;
      carried = source.second = RecordBody(loop);
      const auto rolled = may_roll ? RollUp(loop, std::move(source), before) : std::nullopt;
      if (!rolled) continue;
      carried = rolled->carried;
      is_over = rolled->is_all;
      unrolled = -1;
    }
    for (size_t step = loop.body; OpAt(step) == "Switch"; ++step) RecordStep(step);
    return loop.exits;
  }

  Value RecordCondition(const Subgraph::Loop& loop, const ir::Values& carried) {
    for (size_t i = 0; i < loop.entering.size(); ++i) outputs_[loop.merges + i] = {carried[i]};
    RecordSteps(loop.merges + loop.entering.size(), loop.body);
    return outputs_[loop.body - 1][0];
  }

  ir::Values RecordBody(const Subgraph::Loop& loop) {
    RecordSteps(loop.body, loop.exits);
    ir::Values next;
    for (const Subgraph::Source& source : loop.returning) next.push_back(ValueOf(source));
    return next;
  }

  // Takes the step that has just been recorded for a sample of all. The variables that it has
  // changed are carried too.
  std::optional<Rolled> RollUp(const Subgraph::Loop& loop, LoopSource source,
                               const Variables& before) {
    const size_t count = source.first.size();
    const Variables after = variables_;
    std::vector<Variables::key_type> changed;
    for (const auto& [variable, value] : after) {
      const Value first = ValueIn(before, {variable, value.shape()});
      if (first.node() == value.node()) continue;
      changed.push_back(variable);
      source.first.push_back(first);
      source.second.push_back(value);
    }
    const auto assign = [&](const ir::Values& carried) {
      variables_ = before;
      for (size_t i = 0; i < changed.size(); ++i) variables_[changed[i]] = carried[count + i];
    };
    source.condition = [&](Rolling& rolling, const ir::Values& carried) {
      rolling_ = &rolling;
      assign(carried);
      return RecordCondition(loop, carried);
    };
    source.body = [&] {
      ir::Values next = RecordBody(loop);
      for (size_t i = 0; i < count; ++i) {
        const bool is_handle =
            subgraph_.steps[loop.merges + i].output_types[0] == ir::DType::kResource;
        ExpectToRoll(!is_handle || next[i].node() == source.first[i].node());
      }
      for (const auto& [variable, value] : variables_) {
        ExpectToRoll(std::count(changed.begin(), changed.end(), variable) ||
                     value.node() == ValueIn(before, {variable, value.shape()}).node());
      }
      for (const ir::Node* variable : changed) next.push_back(variables_.at(variable));
      return next;
    };

    samples_.assign(outputs_.begin() + loop.merges, outputs_.begin() + loop.exits);
    first_sample_ = loop.merges;
    std::optional<Rolled> rolled = Roll(source, environment_);
    rolling_ = nullptr;
    variables_ = after;
    if (!rolled) return std::nullopt;
    assign(rolled->carried);
    rolled->carried.resize(count);
    for (Value& value : rolled->carried) value = FoldShapeArithmetic(value);
    return rolled;
  }

  ir::Values RunStep() {
    if (rolling_) {
      const ir::Values& sample = samples_.at(StepIndex() - first_sample_);
      if (const auto values = rolling_->lists.Record(*this, StepIndex(), sample)) return *values;
    }
    ir::Values values =
        op() == "Const" ? ir::Values{ConstantOf(step_->node)} : step_->spec->function(*this).values;
    Ensure(static_cast<int>(values.size()) == num_outputs(), op(), " gave ", values.size(),
           " outputs");
    for (int i = 0; i < num_outputs(); ++i) {
      if (!ir::IsNumeric(OutputType(i))) continue;
      values[i] = ir::Cast(values[i], OutputType(i));
      if (subgraph_.is_cluster) values[i] = FoldShapeArithmetic(values[i]);
    }
    return values;
  }

  template <typename T>
  std::vector<T> Decode(const Value& x, T (*decode)(const char*, ir::DType),
                        Keying keying = Keying::kByInputs) {
    const std::string bytes =
        rolling_ ? rolling_->steps.Read(x, keying) : environment_.read(x, keying);
    std::vector<T> elements;
    for (size_t i = 0; i < bytes.size(); i += ir::SizeOf(x.dtype()))
      elements.push_back(decode(&bytes[i], x.dtype()));
    return elements;
  }

  const Subgraph& subgraph_;
  const Environment& environment_;
  Branches branches_;
  const Subgraph::Step* step_ = nullptr;
  std::vector<ir::Values> outputs_;
  Variables variables_;
  // While a loop's body is recorded for all steps: that loop, and its ops' outputs in the first.
  Rolling* rolling_ = nullptr;
  std::vector<ir::Values> samples_;
  size_t first_sample_ = 0;
  Recording recording_;
};

}  // namespace

Recording Record(const Subgraph& subgraph, const Environment& environment) {
  for (Decisions decisions;;) {
    try {
      return Recorder(subgraph, environment, decisions).Run();
    } catch (const Undecided& undecided) {
      decisions[undecided.predicate.source] =
          environment.read(undecided.predicate.value, Keying::kByOutcome).at(0) != 0;
    }
  }
}

}  // namespace tf_opencl::executor
