#include "cc/graph/op_def.h"

#include "cc/base/error.h"
#include "cc/graph/wire.h"

namespace tf_opencl::graph {
namespace {

enum OpField { kOpName = 1, kInputs, kOutputs, kAttributes };
enum ArgumentField { kArgumentName = 1, kFixedType = 3, kTypeAttr, kNumberAttr, kTypeListAttr };
constexpr int kIsRef = 16;
enum AttributeField { kAttributeName = 1, kKind, kDefault, kAllowed = 7 };
constexpr int kListedOp = 1;
constexpr int64_t kMaxListLength = 1 << 24;

std::vector<OpDef::Argument> ParseArguments(const Message& op, int number) {
  std::vector<OpDef::Argument> arguments;
  for (std::string_view bytes : op.Strings(number)) {
    const Message argument(bytes);
    const auto text = [&](int field) { return std::string(argument.Bytes(field)); };
    arguments.push_back({text(kArgumentName), static_cast<ir::DType>(argument.Number(kFixedType)),
                         text(kTypeAttr), text(kNumberAttr), text(kTypeListAttr),
                         argument.Number(kIsRef) != 0});
  }
  return arguments;
}

}  // namespace

std::vector<ir::DType> OpDef::Argument::TypesIn(const NodeDef& node) const {
  if (!type_list_attribute.empty()) return node.Get(type_list_attribute).Types();
  const int64_t count = count_attribute.empty() ? 1 : node.Get(count_attribute).Int();
  Require(0 <= count && count <= kMaxListLength, "the list '", name, "' can't have ", count,
          " tensors");
  return std::vector(count, type_attribute.empty() ? fixed_type : node.Get(type_attribute).Type());
}

void OpDef::FillDefaults(NodeDef& node) const {
  node.attributes.insert(defaults.begin(), defaults.end());
}

OpDefs::OpDefs(std::string_view bytes) {
  for (std::string_view listed : Message(bytes).Strings(kListedOp)) {
    const Message op(listed);
    OpDef& definition = by_name_[std::string(op.Bytes(kOpName))];
    definition.inputs = ParseArguments(op, kInputs);
    definition.outputs = ParseArguments(op, kOutputs);
    for (std::string_view encoded : op.Strings(kAttributes)) {
      const Message attribute(encoded);
      const std::string name(attribute.Bytes(kAttributeName));
      if (!attribute.Strings(kDefault).empty())
        definition.defaults[name] = Attribute(attribute.Bytes(kDefault));
      if (attribute.Bytes(kKind) == "type") {
        definition.type_attributes[name] = Attribute(attribute.Bytes(kAllowed)).Types();
      }
    }
  }
}

const OpDef* OpDefs::Find(const std::string& op) const {
  const auto entry = by_name_.find(op);
  return entry == by_name_.end() ? nullptr : &entry->second;
}

}  // namespace tf_opencl::graph
