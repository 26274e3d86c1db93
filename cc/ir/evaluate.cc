#include "cc/ir/evaluate.h"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "cc/base/error.h"
#include "cc/ir/element.h"
#include "cc/ir/graph.h"

namespace tf_opencl::ir {
namespace {

// Beyond this the device is faster, transfers included.
constexpr int64_t kMaxElements = 4096;

bool IsExact(DType dtype) { return IsInteger(dtype) || dtype == DType::kBool; }

int64_t Wrap(int64_t value, DType dtype) {
  return DecodeInt(EncodeInt(value, dtype).data(), dtype);
}

// `dtype` is that of the first operand.
int64_t Apply(MapOp op, DType dtype, int64_t a, int64_t b) {
  const uint64_t ua = a, ub = b;
  const bool is_signed = IsSignedInteger(dtype);
  const bool less = is_signed ? a < b : ua < ub;
  switch (op) {
    case MapOp::kAdd:
      return ua + ub;
    case MapOp::kSub:
      return ua - ub;
    case MapOp::kMul:
      return ua * ub;
    case MapOp::kDiv:
    case MapOp::kRem:
      if (!is_signed) return op == MapOp::kDiv ? ua / ub : ua % ub;
      if (b == -1) return op == MapOp::kDiv ? -ua : 0;
      return op == MapOp::kDiv ? a / b : a % b;
    case MapOp::kMin:
      return less ? a : b;
    case MapOp::kMax:
      return less ? b : a;
    case MapOp::kNeg:
      return -ua;
    case MapOp::kEq:
      return a == b;
    case MapOp::kNe:
      return a != b;
    case MapOp::kLt:
      return less;
    case MapOp::kLe:
      return less || a == b;
    case MapOp::kAnd:
      return a & b;
    case MapOp::kOr:
      return a | b;
    case MapOp::kXor:
      return a ^ b;
    case MapOp::kNot:
      return dtype == DType::kBool ? !a : ~a;
    case MapOp::kShl:
      return ua << b;
    case MapOp::kShr:
      return is_signed ? a >> b : static_cast<int64_t>(ua >> b);

    default:
      return a;  // A cast, which wrapping to the result's type completes.
  }
}

// Nothing stands for the result of a division by zero. That is an error only if it is selected: a
// condition may be guarding against it, and both of its branches are computed.
using Integer = std::optional<int64_t>;

Integer ApplyMap(const Node* node, Integer a, Integer b, Integer c) {
  const MapOp op = node->As<MapNode>()->op;
  if (op == MapOp::kSelect && a) return *a ? b : c;
  if (!a || !b || (*b == 0 && (op == MapOp::kDiv || op == MapOp::kRem))) return std::nullopt;
  return Wrap(Apply(op, node->operands[0]->dtype, *a, *b), node->dtype);
}

class Evaluator {
 public:
  explicit Evaluator(const std::function<const void*(int)>& input) : input_(input) {}

  const char* LeafBytes(const Node* node) const {
    if (const auto* input = node->As<InputNode>())
      return static_cast<const char*>(input_(input->slot));
    return node->As<ConstantNode>() ? node->As<ConstantNode>()->bytes.data() : nullptr;
  }

  const std::vector<Integer>& Compute(const Node* root) {
    for (const Node* node : Ancestors({root})) {
      if (LeafBytes(node)) continue;
      std::vector<Integer> elements(node->size);
      for (int64_t i = 0; i < node->size; ++i) elements[i] = Element(node, i);
      computed_[node] = std::move(elements);
    }
    return computed_[root];
  }

 private:
  Integer Get(const Node* node, int64_t i) const {
    const char* bytes = LeafBytes(node);
    return bytes ? DecodeInt(bytes + i * SizeOf(node->dtype), node->dtype) : computed_.at(node)[i];
  }

  Integer Element(const Node* node, int64_t i) const {
    const Nodes& operands = node->operands;
    if (node->As<MapNode>()) {
      const auto operand = [&](size_t k) {
        return k < operands.size() ? Get(operands[k], i) : Integer(0);
      };
      return ApplyMap(node, operand(0), operand(1), operand(2));
    }
    if (const auto* view = node->As<ViewNode>()) {
      int64_t source = view->offset;
      for (auto axis = view->axes.rbegin(); axis != view->axes.rend(); i /= axis->size, ++axis) {
        const int64_t coordinate = i % axis->size;
        if (coordinate < axis->low || coordinate >= axis->high) return Get(operands[1], 0);
        source += coordinate * axis->stride;
      }
      return Get(operands[0], source);
    }
    if (const auto* concat = node->As<ConcatNode>()) {
      const int64_t row = i / (node->size / concat->rows);
      int64_t column = i % (node->size / concat->rows);
      for (const Node* piece : operands) {
        const int64_t columns = piece->size / concat->rows;
        if (column < columns) return Get(piece, row * columns + column);
        column -= columns;
      }
    }
    if (const auto* gather = node->As<GatherNode>()) {
      const Integer row = Get(operands[1], i / gather->columns);
      if (!row) return row;
      if (*row < 0 || *row >= operands[0]->size / gather->columns) return 0;
      return Get(operands[0], *row * gather->columns + i % gather->columns);
    }
    if (const auto* reduce = node->As<ReduceNode>()) {
      const int64_t first = i / reduce->inner * reduce->length * reduce->inner + i % reduce->inner;
      Integer total = Get(operands[0], first);
      for (int64_t r = 1; total && r < reduce->length; ++r) {
        const Integer next = Get(operands[0], first + r * reduce->inner);
        if (!next) return next;
        total = Wrap(Apply(CombinerOf(reduce->reduction), node->dtype, *total, *next), node->dtype);
      }
      return total;
    }
    return node->As<IotaNode>() ? i : Get(operands[0], i);
  }

  const std::function<const void*(int)>& input_;
  std::unordered_map<const Node*, std::vector<Integer>> computed_;
};

}  // namespace

bool CanEvaluate(const Node& node) {
  if (const auto* input = node.As<InputNode>()) return input->in_host_memory;
  if (node.As<ConstantNode>()) return true;
  if (node.size > kMaxElements || SizeOf(node.dtype) > 8) return false;
  if (node.As<ProductNode>() || node.HasResults() || node.Is(MapOp::kCall)) return false;
  if (node.As<ConvolutionNode>() || node.As<OverwriteNode>() || node.As<PlaceholderNode>())
    return false;
  if (node.As<ReduceNode>() && node.As<ReduceNode>()->parts > 1) return false;
  if (node.As<StreamNode>()) return false;
  const bool computes = node.As<MapNode>() || node.As<ReduceNode>();
  if (computes && !IsExact(node.dtype)) return false;
  return std::all_of(node.operands.begin(), node.operands.end(), [&](const Node* operand) {
    return operand->on_host && (!computes || IsExact(operand->dtype));
  });
}

std::string Evaluate(const Node* node, const std::function<const void*(int)>& input) {
  Ensure(node->on_host, "a value on the device can't be evaluated on the host");
  Evaluator evaluator(input);
  if (const char* bytes = evaluator.LeafBytes(node)) return std::string(bytes, node->bytes());
  std::string bytes;
  for (const Integer& element : evaluator.Compute(node)) {
    Require(element.has_value(), "Integer division by zero");
    bytes.append(reinterpret_cast<const char*>(&*element), SizeOf(node->dtype));
  }
  return bytes;
}

}  // namespace tf_opencl::ir
