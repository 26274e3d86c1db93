#include "cc/executor/executable.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "cc/base/settings.h"
#include "cc/executor/dump.h"
#include "cc/executor/targets.h"
#include "cc/ir/evaluate.h"
#include "cc/ir/in_place.h"

namespace tf_opencl::executor {
namespace {

// The input on the device that holds the very bytes of `node`, or -1.
int SameBytesAs(const ir::Node* node, const graph::Subgraph& subgraph) {
  if (node->Is(ir::MapOp::kBitcast)) node = node->operands[0];
  const auto* input = node->As<ir::InputNode>();
  // A variable's handle is in host memory, so this leaves variables out.
  const bool shares =
      input && !input->in_host_memory && !subgraph.inputs[input->slot].in_host_memory;
  return shares ? input->slot : -1;
}

// The variable that the value is, and that this cluster leaves alone, or -1.
int MereReadOf(const ir::Value& value, const graph::Subgraph& subgraph, const ir::Values& arguments,
               const Recording& recording) {
  const auto* input = value.node()->As<ir::InputNode>();
  const bool is_read = subgraph.is_cluster && input && !input->in_host_memory &&
                       subgraph.inputs[input->slot].dtype == ir::DType::kResource &&
                       !recording.assigned[input->slot] &&
                       value.shape() == arguments[input->slot].shape();
  return is_read ? input->slot : -1;
}

// The tensors on the device whose memory an output may take over.
ir::Nodes SpareInputs(const graph::Subgraph& subgraph, const ir::Values& arguments,
                      const Recording& recording) {
  std::vector<bool> is_returned(arguments.size());
  for (const ir::Value& output : recording.outputs) {
    if (const int slot = SameBytesAs(output.node(), subgraph); slot >= 0) is_returned[slot] = true;
  }
  ir::Nodes spare;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (SameBytesAs(arguments[i].node(), subgraph) >= 0 && !is_returned[i])
      spare.push_back(arguments[i].node());
  }
  return spare;
}

// Takes the input that it uses out of `spare`.
std::optional<ir::Computation::Update> FindChange(const ir::Node* output, ir::Nodes& spare) {
  for (auto input = spare.begin(); input != spare.end(); ++input) {
    if (const ir::Node* change = ir::AsChangeOf(*input, output)) {
      const ir::Computation::Update update{*input, change};
      spare.erase(input);
      return update;
    }
  }
  return std::nullopt;
}

}  // namespace

std::string EvaluateOnHost(const ir::Node* node, const Bindings& bindings) {
  return ir::Evaluate(node, [&](int slot) { return bindings[slot].host; });
}

Executable::Executable(const graph::Subgraph& subgraph, std::shared_ptr<ir::Graph> graph,
                       const ir::Values& arguments, const Recording& recording, int num_slots,
                       const Invocation& invocation)
    : counter_step_(recording.counter_step) {
  using Kind = Output::Kind;
  ir::Computation computation;
  ir::Nodes spare = SpareInputs(subgraph, arguments, recording);
  for (size_t i = 0; i < recording.outputs.size(); ++i) {
    const ir::Value& value = recording.outputs[i];
    const bool to_host = subgraph.outputs[i].in_host_memory;
    Output& output = outputs_.emplace_back(Output{Kind::kEmpty, value.dtype(), value.shape()});
    if (value.size() == 0) continue;
    output.argument = std::max(SameBytesAs(value.node(), subgraph),
                               MereReadOf(value, subgraph, arguments, recording));
    if (to_host && value.node()->on_host) {
      output.kind = Kind::kEvaluated;
      output.node = value.node();
      graph_ = graph;
    } else if (!to_host && output.argument >= 0) {
      output.kind = Kind::kForwarded;
    } else if (const auto change = to_host ? std::nullopt : FindChange(value.node(), spare)) {
      output.kind = Kind::kChanged;
      output.argument = change->variable->As<ir::InputNode>()->slot;
      computation.updates.push_back(*change);
    } else {
      output.kind = to_host ? Kind::kDownloaded : Kind::kComputed;
      computation.outputs.push_back(value.node());
    }
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!recording.assigned[i]) continue;
    const ir::Node *variable = arguments[i].node(), *value = recording.assigned[i].node();
    const ir::Node* change = ir::AsChangeOf(variable, value);
    assigned_.push_back(i);
    computation.updates.push_back({variable, change ? change : value});
  }

  std::optional<Dump> dump;
  if (!GetSettings().dump_dir.empty()) dump.emplace(subgraph, invocation.arguments);
  plan_ = std::make_unique<Plan>(invocation.device, computation, num_slots,
                                 TargetFor(invocation.device, invocation.allow_tf32, computation),
                                 dump ? &*dump : nullptr);
}

void Executable::Run(Invocation& invocation, Bindings bindings) const {
  struct Download {
    int output;
    void* destination;
    runtime::Allocation source;
    int64_t bytes;
  };
  runtime::Device& device = invocation.device;
  for (int variable : assigned_)
    bindings[variable].device = device.memory().Resolve(invocation.PrepareToAssign(variable));
  std::vector<Download> downloads;
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const Output& output = outputs_[i];
    if (output.kind == Output::Kind::kForwarded) {
      invocation.ForwardArgument(output.argument, i, output.dtype, output.shape);
      continue;
    }
    if (output.kind == Output::Kind::kChanged) {
      // Unless the argument is given up, the plan works on a copy of it.
      const runtime::Buffer memory = device.memory().Resolve(
          invocation.ReuseOrAllocateOutput(output.argument, i, output.dtype, output.shape));
      device.queue().Copy(memory, std::exchange(bindings[output.argument].device, memory),
                          ir::NumElements(output.shape) * ir::SizeOf(output.dtype));
      continue;
    }
    void* data = invocation.AllocateOutput(i, output.dtype, output.shape);
    if (output.kind == Output::Kind::kEvaluated) {
      const std::string bytes = EvaluateOnHost(output.node, bindings);
      std::memcpy(data, bytes.data(), bytes.size());
    } else if (output.kind == Output::Kind::kComputed) {
      bindings.push_back({device.memory().Resolve(data)});
    } else if (output.kind == Output::Kind::kDownloaded) {
      const int64_t bytes = ir::NumElements(output.shape) * ir::SizeOf(output.dtype);
      downloads.push_back({static_cast<int>(i), data, {device.memory(), bytes}, bytes});
      bindings.push_back({downloads.back().source.buffer()});
    }
  }
  plan_->Run(std::move(bindings));
  for (const Download& download : downloads) {
    invocation.Download(download.output, download.destination, download.source.buffer(),
                        download.bytes);
  }
}

}  // namespace tf_opencl::executor
