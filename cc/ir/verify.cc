#include "cc/ir/verify.h"

#include <algorithm>

#include "cc/base/error.h"
#include "cc/ir/fields.h"
#include "cc/ir/graph.h"

namespace tf_opencl::ir {
namespace {

class NodeChecker {
 public:
  // `owner` is the chain, loop or stream in whose formulas the node stands, if any.
  NodeChecker(const Node& node, const Node* owner) : node_(node), owner_(owner) {}

  void operator()(const InputNode& input) const {
    Expect(0);
    Check(input.slot >= 0 && !owner_, "an input has a slot, and stands in no formula");
  }
  void operator()(const ConstantNode& constant) const {
    Expect(0);
    Check(static_cast<int64_t>(constant.bytes.size()) == node_.bytes(), "bytes fill a constant");
    Check(!constant.is_literal || node_.size == 1, "a literal is a scalar");
  }
  void operator()(const IotaNode&) const {
    Expect(0);
    Check(IsInteger(node_.dtype), "positions are integers");
  }
  void operator()(const MapNode& map) const {
    for (const Node* operand : node_.operands) {
      Check(operand->size == node_.size, "a map's operands have its size");
    }
    switch (map.op) {
      case MapOp::kCall:
        return Check(!map.function.empty() && !node_.operands.empty(), "a call is complete");
      case MapOp::kSelect:
        Expect(3);
        return Check(At(0).dtype == DType::kBool && Keeps(1) && Keeps(2), "a choice's types fit");
      case MapOp::kCast:
        return Expect(1);
      case MapOp::kBitcast:
        Expect(1);
        return Check(At(0).bytes() == node_.bytes(), "a bitcast keeps the width");
      case MapOp::kReal:
      case MapOp::kImag:
        Expect(1);
        return Check(At(0).dtype == ComplexType(node_.dtype), "a part is of a complex number");
      case MapOp::kNeg:
      case MapOp::kNot:
        Expect(1);
        return Check(Keeps(0), "arithmetic keeps the type");
      default:
        Expect(2);
        Check(At(0).dtype == At(1).dtype, "both operands have one type");
        if (map.op == MapOp::kComplex) return Check(IsComplex(node_.dtype), "it is complex");
        const bool compares = map.op >= MapOp::kEq && map.op <= MapOp::kLe;
        Check(compares ? node_.dtype == DType::kBool : Keeps(0), "arithmetic keeps the type");
    }
  }
  void operator()(const ViewNode& view) const {
    int64_t size = 1, first = view.offset, last = view.offset;
    bool padded = false;
    for (const ViewNode::Axis& axis : view.axes) {
      size *= axis.size;
      padded |= axis.padded();
      first += std::min(axis.low * axis.stride, (axis.high - 1) * axis.stride);
      last += std::max(axis.low * axis.stride, (axis.high - 1) * axis.stride);
    }
    Expect(1 + padded);
    Check(size == node_.size && Keeps(0), "a view has the size of its axes, and keeps the type");
    Check(first >= 0 && last < At(0).size, "a view stays inside its source");
    Check(!padded || (At(1).size == 1 && Keeps(1)), "padding is a scalar of the same type");
  }
  void operator()(const ConcatNode& concat) const {
    int64_t size = 0;
    for (size_t i = 0; i < node_.operands.size(); ++i) {
      Check(Keeps(i) && concat.rows > 0 && At(i).size % concat.rows == 0, "pieces are alike");
      size += At(i).size;
    }
    Check(size == node_.size, "pieces fill a concatenation");
  }
  void operator()(const GatherNode& gather) const {
    Expect(2);
    Check(Keeps(0) && IsInteger(At(1).dtype), "integers pick rows of the same type");
    Check(node_.size == At(1).size * gather.columns && At(0).size % gather.columns == 0,
          "a gather takes whole rows");
  }
  void operator()(const ReduceNode& reduce) const {
    Expect(1);
    Check(Keeps(0) && !IsHalf(node_.dtype), "a reduction keeps a type that has arithmetic");
    Check(At(0).size == reduce.outer * reduce.length * reduce.inner &&
              node_.size == reduce.outer * reduce.parts * reduce.inner,
          "a reduction has the sizes of its axes");
  }
  void operator()(const ProductNode& p) const {
    Expect(2);
    Check(At(0).dtype == At(1).dtype && node_.dtype == ComputeType(At(0).dtype),
          "a product's types fit");
    Check(At(0).size == p.batch * p.m * p.k && At(1).size == p.batch * p.k * p.n &&
              node_.size == p.parts * p.batch * p.m * p.n,
          "a product has the sizes of its matrices");
  }
  void operator()(const RoutineNode& routine) const {
    size_t operands = routine.num_inputs;
    for (const RoutineNode::Output& output : routine.outputs)
      operands += output.initial_operand >= 0;
    Expect(operands);
  }
  void operator()(const ChainNode& chain) const {
    Check(!chain.inner.empty() && !chain.outer.empty() && !chain.logits == !chain.softmax,
          "a chain is complete");
    CheckFormulas();
  }
  void operator()(const LoopNode& loop) const {
    Check(loop.steps > 0 && loop.next.size() <= node_.operands.size(), "a loop is complete");
    for (size_t i = 0; i < loop.next.size(); ++i) {
      Check(loop.next[i]->dtype == At(i).dtype && loop.next[i]->size == At(i).size,
            "a state keeps its type and size");
    }
    Check(loop.rows == 0 || (loop.group_rows > 0 && loop.rows % loop.group_rows == 0),
          "work-groups share a loop's rows evenly");
    CheckFormulas();
  }
  void operator()(const StreamNode& stream) const {
    Check(stream.formula->dtype == node_.dtype && stream.formula->size == node_.size,
          "a stream is like its formula");
    CheckFormulas();
  }
  void operator()(const PlaceholderNode& placeholder) const {
    Expect(0);
    Check(owner_ != nullptr, "a placeholder stands in a formula");
    if (!placeholder.is_operand) return;
    const size_t i = placeholder.number;
    Check(i < owner_->operands.size() && owner_->operands[i]->dtype == node_.dtype &&
              owner_->operands[i]->size == node_.size,
          "a placeholder is like its operand");
  }
  void operator()(const ConvolutionNode& convolution) const {
    Expect(2);
    const int64_t image = NumElements(convolution.image()),
                  filter = NumElements(convolution.filter()),
                  output = NumElements(convolution.output());
    const Dims sizes[] = {{image, filter, output},
                          {output, filter, image},
                          {image, output, convolution.parts * filter}};
    Check(
        Dims{At(0).size, At(1).size, node_.size} == sizes[static_cast<int>(convolution.direction)],
        "a convolution has the sizes of its tensors");
  }
  void operator()(const OverwriteNode& overwrite) const {
    Expect(3);
    Check(Keeps(0) && Keeps(2) && IsInteger(At(1).dtype), "an overwrite keeps its type");
    Check(At(0).size == node_.size && node_.size == NumElements(overwrite.shape) &&
              At(1).size == static_cast<int64_t>(overwrite.shape.size()) &&
              overwrite.box.size() == overwrite.shape.size() &&
              At(2).size == NumElements(overwrite.box),
          "an overwrite has the sizes of its tensor and its box");
  }
  void operator()(const ResultNode& result) const {
    Expect(1);
    Check(At(0).HasResults() && ResultOf(&At(0), result.output) == &node_,
          "a result is as its routine, chain or loop describes it");
  }
  void operator()(const CopyNode&) const {
    Expect(1);
    Check(Keeps(0) && At(0).size == node_.size, "a copy is like its source");
  }
  void operator()(const ListNode&) const { Check(false, "lists end with the recording"); }

 private:
  const Node& At(size_t operand) const { return *node_.operands[operand]; }
  bool Keeps(size_t operand) const { return At(operand).dtype == node_.dtype; }

  void CheckFormulas() const {
    for (const Node* part : Ancestors(FormulasOf(&node_))) {
      std::visit(NodeChecker(*part, &node_), part->detail);
    }
  }

  void Expect(size_t operands) const {
    Check(node_.operands.size() == operands, "a node has the operands that its kind takes");
  }

  void Check(bool holds, const char* rule) const {
    if (holds) return;
    const std::string_view kind =
        std::visit([](const auto& detail) { return Fields<std::decay_t<decltype(detail)>>::kName; },
                   node_.detail);
    Fail(Code::kInternal, "tf_opencl: the ", kind, " ", node_.dtype, "[", node_.size, "] of '",
         Graph::Current().OpName(node_.origin), "' breaks the rule that ", rule);
  }

  const Node& node_;
  const Node* owner_;
};

}  // namespace

void Verify(const Computation& computation) {
  for (const Node* node : Ancestors(computation.Roots())) {
    std::visit(NodeChecker(*node, nullptr), node->detail);
  }
  for (const auto& [variable, value] : computation.updates) {
    Ensure(variable->As<InputNode>() && value->dtype == variable->dtype &&
               value->size == variable->size,
           "an update must give an input a value of its own type and size");
  }
}

}  // namespace tf_opencl::ir
