#include "cc/graph/support.h"

#include <algorithm>
#include <map>

#include "cc/graph/stepping.h"

namespace tf_opencl::graph {
namespace {

using ir::DType;

// A larger constant stays a tensor of TensorFlow's, which all plans share.
constexpr size_t kMaxConstantBytes = 4096;

bool TakesVariable(const Signature& signature) {
  return !signature.inputs.empty() && signature.inputs[0].dtype == DType::kResource;
}

std::optional<SupportedOp> Describe(NodeDef node, const ClusterOptions& options) {
  const OpDef* definition = options.definitions.Find(node.op);
  const ops::OpSpec* spec = SpecFor(node);
  if (!definition || !spec || spec->reads_device || spec->stateful || spec->in_place ||
      node.Find("_kernel"))
    return std::nullopt;
  if (node.op == "Const" && node.Get("value").encoded().size() > kMaxConstantBytes)
    return std::nullopt;
  definition->FillDefaults(node);
  if (!HasKernel(node, *definition, *spec, options.available)) return std::nullopt;
  SupportedOp op{spec, SignatureOf(node, *definition, *spec)};
  for (const auto* ports : {&op.signature.inputs, &op.signature.outputs}) {
    for (const Port& port : *ports) {
      const bool is_handle = port.dtype == DType::kResource || port.dtype == DType::kVariant;
      if (!is_handle && !options.available.Contains(ops::SeenAs(port.dtype))) return std::nullopt;
    }
  }
  return op;
}

bool HasFixedShape(const NodeDef& handle) {
  std::optional<ir::Dims> shape;
  if (handle.op == "VarHandleOp") {
    shape = handle.Get("shape").Shape();
  } else if (const Attribute* shapes = handle.Find("_handle_shapes");
             shapes && shapes->Shapes().size() == 1) {
    shape = shapes->Shapes()[0];
  }
  return shape && !std::count(shape->begin(), shape->end(), -1);
}

}  // namespace

// The bodies of functions pass through the optimizer too, before anything in them is placed.
bool IsPlacedOn(const std::string& device, const std::string& device_type) {
  return StartsWith(device, "/job:") &&
         device.find("/device:" + device_type + ":") != std::string::npos;
}

bool StartsLargeLoopValue(const Dataflow& flow, int id) {
  constexpr int64_t kLarge = 1 << 18;
  const auto is_carried = [&](const Dataflow::Link& to) {
    const Attribute* is_constant = flow.node(to.node).Find("is_constant");
    if (to.is_control()) return false;
    if (flow.Is(to.node, kLoopOp))
      return to.index <
             static_cast<int>(flow.node(to.node).Get(kClusterOutputTypes[0]).Types().size());
    return flow.Is(to.node, "Enter") && !(is_constant && is_constant->Bool());
  };
  const auto& consumers = flow.consumers(id);
  if (!flow.Is(id, "Const") || std::none_of(consumers.begin(), consumers.end(), is_carried))
    return false;
  const Attribute& value = flow.node(id).Get("value");
  return value.encoded().size() <= kMaxConstantBytes &&
         ir::IsNumeric(flow.node(id).Get("dtype").Type()) &&
         ir::NumElements(value.Tensor().shape) >= kLarge;
}

Support::Support(const Dataflow& flow, const ClusterOptions& options)
    : ops(flow.size()), is_free_constant(flow.size()) {
  std::map<Dataflow::Link, bool> is_in_use;
  for (int id : flow.order()) {
    const NodeDef& node = flow.node(id);
    const bool is_preserved = options.preserved.count(node.name);
    if (node.op == "Const" && node.inputs.empty() && !StartsLargeLoopValue(flow, id)) {
      is_free_constant[id] = !is_preserved && Describe(node, options);
      continue;
    }
    std::optional<SupportedOp> op =
        IsPlacedOn(node.device, options.device_type) ? Describe(node, options) : std::nullopt;
    if (!op || op->signature.inputs.size() > node.inputs.size()) continue;

    bool is_in_function = false;
    if (TakesVariable(op->signature) && !flow.IsControlFlow(id) && node.op != "Identity") {
      const Dataflow::Link variable = flow.Origin(flow.inputs(id)[0]);
      is_in_function = flow.node(variable.node).op == "_Arg";
      // A cluster writes into the tensor that is there. It can't make the first, or change a shape.
      if (node.op == "AssignVariableOp" &&
          !(is_in_use[variable] && HasFixedShape(flow.node(variable.node))))
        continue;
      is_in_use[variable] = true;
    }
    // A function preserves its stateful nodes, but never feeds or fetches them.
    if (!is_preserved || op->signature.outputs.empty() || is_in_function) ops[id] = std::move(op);
  }
}

}  // namespace tf_opencl::graph
