#include "cc/ir/list.h"

#include <utility>

#include "cc/base/error.h"
#include "cc/ir/graph.h"

namespace tf_opencl::ir {

Value HandleOf(List list) {
  return {AddNode(ListNode{std::make_shared<const List>(std::move(list))}, DType::kVariant, 1), {}};
}

const List& ListOf(const Value& handle) {
  const auto* node = handle.node()->As<ListNode>();
  Require(node != nullptr, "a tensor of type ", handle.dtype(), " is not a list");
  return *node->list;
}

bool IsZeros(const Value& x) {
  const Node* node = x.node();
  if (node->As<ViewNode>() && node->operands.size() == 1) node = node->operands[0];
  const auto* constant = node->As<ConstantNode>();
  return constant && constant->bytes.find_first_not_of('\0') == std::string::npos;
}

}  // namespace tf_opencl::ir
