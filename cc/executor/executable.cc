#include "cc/executor/executable.h"

#include <cstring>
#include <optional>
#include <utility>

#include "cc/base/settings.h"
#include "cc/executor/dump.h"
#include "cc/executor/targets.h"
#include "cc/ir/evaluate.h"

namespace tf_opencl::executor {
namespace {

// The input on the device that holds the very bytes of `node`, or -1.
int SameBytesAs(const ir::Node* node, const graph::Subgraph& subgraph) {
  if (node->Is(ir::MapOp::kBitcast)) node = node->operands[0];
  const auto* input = node->As<ir::InputNode>();
  // A variable's handle is in host memory, so its tensor, which may change, is never shared.
  const bool shares =
      input && !input->in_host_memory && !subgraph.inputs[input->slot].in_host_memory;
  return shares ? input->slot : -1;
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
  for (size_t i = 0; i < recording.outputs.size(); ++i) {
    const ir::Value& value = recording.outputs[i];
    const bool to_host = subgraph.outputs[i].in_host_memory;
    Output& output = outputs_.emplace_back(Output{Kind::kEmpty, value.dtype(), value.shape()});
    if (value.size() == 0) continue;
    output.argument = SameBytesAs(value.node(), subgraph);
    if (to_host && value.node()->on_host) {
      output.kind = Kind::kEvaluated;
      output.node = value.node();
      graph_ = graph;
    } else if (!to_host && output.argument >= 0) {
      output.kind = Kind::kForwarded;
    } else {
      output.kind = to_host ? Kind::kDownloaded : Kind::kComputed;
      computation.outputs.push_back(value.node());
    }
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (recording.assigned[i])
      computation.updates.push_back({arguments[i].node(), recording.assigned[i].node()});
  }

  std::optional<Dump> dump;
  if (!GetSettings().dump_dir.empty()) dump.emplace(subgraph, invocation.arguments);
  plan_ = std::make_unique<Plan>(invocation.device, computation, num_slots,
                                 TargetFor(invocation.device, invocation.allow_tf32, computation),
                                 dump ? &*dump : nullptr);
}

void Executable::Run(Invocation& invocation, Bindings bindings) const {
  struct Download {
    void* destination;
    runtime::Allocation source;
    int64_t bytes;
  };
  runtime::Device& device = invocation.device;
  std::vector<Download> downloads;
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const Output& output = outputs_[i];
    if (output.kind == Output::Kind::kForwarded) {
      invocation.ForwardArgument(output.argument, i, output.dtype, output.shape);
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
      downloads.push_back({data, {device.memory(), bytes}, bytes});
      bindings.push_back({downloads.back().source.buffer()});
    }
  }
  plan_->Run(std::move(bindings));
  for (const Download& download : downloads) {
    device.queue().Download(download.destination, download.source.buffer(), download.bytes);
  }
}

}  // namespace tf_opencl::executor
