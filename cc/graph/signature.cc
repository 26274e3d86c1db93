#include "cc/graph/signature.h"

#include <algorithm>

#include "cc/graph/unique_rows.h"

namespace tf_opencl::graph {
namespace {

using ir::DType;

bool IsRead(const OpDef::Argument& argument, const ops::OpSpec& spec) {
  return std::count(spec.host_arguments.begin(), spec.host_arguments.end(), argument.name);
}

// Whether the attribute types only arguments that are read on the host. One kernel then serves
// all of its values.
bool IsFree(const std::string& attribute, const OpDef& definition, const ops::OpSpec& spec) {
  if (spec.accept || spec.types.count(attribute)) return false;
  bool is_used = false;
  for (const auto* arguments : {&definition.inputs, &definition.outputs}) {
    for (const OpDef::Argument& argument : *arguments) {
      if (argument.type_attribute != attribute) continue;
      if (!IsRead(argument, spec)) return false;
      is_used = true;
    }
  }
  return is_used;
}

bool Allows(const ops::OpSpec& spec, const std::string& attribute, DType dtype,
            ops::TypeSet available) {
  const auto narrowed = spec.types.find(attribute);
  // Handles and narrow types are taken only by an op that asks for them.
  if (!ir::IsNumeric(dtype))
    return narrowed != spec.types.end() && narrowed->second.Contains(dtype);
  return available.Contains(dtype) &&
         (narrowed == spec.types.end() || narrowed->second.Contains(dtype));
}

// A node of the op with these types, which is enough to tell where its arguments live.
NodeDef SampleNode(const OpDef& definition, const ops::OpSpec::TypeChoice& types) {
  NodeDef node;
  for (const auto& [attribute, allowed] : definition.type_attributes) {
    node.attributes[attribute] =
        Attribute::OfType(types.count(attribute) ? types.at(attribute) : DType::kInt32);
  }
  for (const auto* arguments : {&definition.inputs, &definition.outputs}) {
    for (const OpDef::Argument& argument : *arguments) {
      node.attributes[argument.count_attribute] = Attribute::OfInt(1);
      node.attributes[argument.type_list_attribute];
    }
  }
  return node;
}

void AddMatrix(const NodeDef& node, std::vector<Port>& ports) {
  // An op without a type doesn't look at the values.
  const Attribute* type = node.Find(node.Find("T") ? "T" : "type");
  ports.insert(ports.end(), {{DType::kInt64, true, true},
                             {DType::kInt32, true},
                             {DType::kInt32},
                             {DType::kInt32},
                             {type ? type->Type() : DType::kFloat32}});
}

}  // namespace

const ops::OpSpec* SpecFor(const NodeDef& node) {
  if (node.Find(kPaddedAttribute)) return ops::FindOp(node.op + "Padded");
  const Attribute* type = node.Find("T");
  const bool on_lists = type && type->Type() == DType::kVariant;
  const ops::OpSpec* special = on_lists ? ops::FindOp(node.op + "OfLists") : nullptr;
  return special ? special : ops::FindOp(node.op);
}

Signature SignatureOf(const NodeDef& node, const OpDef& definition, const ops::OpSpec& spec) {
  Signature signature;
  const auto add = [&](const OpDef::Argument& argument, std::vector<Port>& ports,
                       bool bools_on_host) {
    if (spec.on_matrices && argument.fixed_type == DType::kVariant) return AddMatrix(node, ports);
    const bool is_read = IsRead(argument, spec);
    bool on_host = is_read;  // Also for a list, which is empty in a sample node.
    for (DType dtype : argument.TypesIn(node)) {
      on_host = is_read || dtype == DType::kInt32 || !ir::IsNumeric(ops::SeenAs(dtype)) ||
                (bools_on_host && dtype == DType::kBool);
      ports.push_back({dtype, on_host, is_read});
    }
    if (on_host) signature.host_arguments.push_back(argument.name);
  };
  for (const OpDef::Argument& argument : definition.inputs) {
    if (argument.is_reference || (spec.in_place && signature.inputs.empty())) {
      signature.inputs.push_back({DType::kResource, true});
    } else {
      add(argument, signature.inputs, false);
    }
  }
  if (spec.in_place) return signature;
  // The comparison that ends a loop then needs nothing from the device.
  const bool only_int32 =
      std::all_of(signature.inputs.begin(), signature.inputs.end(),
                  [](const Port& port) { return port.dtype == DType::kInt32 && !port.is_read; });
  for (const OpDef::Argument& argument : definition.outputs) {
    if (spec.keeps_results) {
      for (DType dtype : argument.TypesIn(node)) signature.outputs.push_back({dtype});
    } else {
      add(argument, signature.outputs, only_int32 && !signature.inputs.empty());
    }
  }
  return signature;
}

std::vector<KernelDef> KernelsOf(const OpDef& definition, const ops::OpSpec& spec,
                                 ops::TypeSet available) {
  std::vector<ops::OpSpec::TypeChoice> choices(1);
  for (const auto& [attribute, allowed] : definition.type_attributes) {
    if (IsFree(attribute, definition, spec)) continue;
    std::vector<ops::OpSpec::TypeChoice> extended;
    for (DType dtype : (available | ops::kNarrow).List()) {
      const bool defined = allowed.empty() || std::count(allowed.begin(), allowed.end(), dtype);
      if (!defined || !Allows(spec, attribute, dtype, available)) continue;
      for (const auto& choice : choices) extended.emplace_back(choice)[attribute] = dtype;
    }
    choices = std::move(extended);
  }
  std::vector<KernelDef> kernels;
  for (const auto& types : choices) {
    if (spec.accept && !spec.accept(types)) continue;
    kernels.push_back(
        {types, SignatureOf(SampleNode(definition, types), definition, spec).host_arguments});
  }
  return kernels;
}

bool HasKernel(const NodeDef& node, const OpDef& definition, const ops::OpSpec& spec,
               ops::TypeSet available) {
  ops::OpSpec::TypeChoice types;
  for (const auto& [attribute, allowed] : definition.type_attributes) {
    const Attribute* type = node.Find(attribute);
    if (!type || !Allows(spec, attribute, types[attribute] = type->Type(), available)) return false;
  }
  return !spec.accept || spec.accept(types);
}

}  // namespace tf_opencl::graph
