#include "cc/codegen/quotient.h"

#include "cc/base/strings.h"
#include "cc/codegen/spelling.h"
#include "cc/ir/element.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;

bool IsOne(const Node* node) {
  if (ir::IsBroadcastScalar(node)) node = node->operands[0];
  const auto* constant = node->As<ir::ConstantNode>();
  return constant && constant->is_literal &&
         ir::DecodeFloat(constant->bytes.data(), node->dtype) == 1;
}

// Whether the quotient is 1 / (1 + exp(x)).
bool IsSigmoid(const Node* quotient) {
  const Node* sum = quotient->operands[1];
  if (!IsOne(quotient->operands[0]) || !sum->Is(ir::MapOp::kAdd)) return false;
  const Node* power = sum->operands[IsOne(sum->operands[0])];
  return (IsOne(sum->operands[0]) || IsOne(sum->operands[1])) && power->Is(ir::MapOp::kCall) &&
         power->As<ir::MapNode>()->function == "exp";
}

}  // namespace

std::string SpellQuotient(KernelWriter& kernel, const Node* node,
                          const std::vector<std::string>& operands) {
  const Target& target = kernel.target();
  const std::string plain = SpellMap(node, operands);
  if (!target.chip.has_exact_division) {
    kernel.Include("quotient", node->dtype);
    return StrCat("refine_quotient_float(", StrJoin(operands, ", "), ", ", plain, ")");
  }
  if (!target.is_gpu() || !IsSigmoid(node)) return plain;
  kernel.Include("reciprocal", node->dtype);
  return StrCat("reciprocal_of_large_float(", operands[1], ")");
}

}  // namespace tf_opencl::compiler
