// clang-format off
#include "cc/plugin/abi/tensorflow.h"
// clang-format on

#include "cc/plugin/abi/inline_executor.h"

#include <thread>

#include "tensorflow/core/common_runtime/executor.h"
#include "tensorflow/core/common_runtime/executor_factory.h"
#include "tensorflow/core/framework/device.h"
#include "tensorflow/core/graph/graph.h"

namespace tf_opencl::plugin::abi {
namespace {

// Enough for an argument to be sent, its reader to run, and the call to end. In a loop the calls
// could nest without end, so deeper ones go to the pool.
constexpr int kMostDepth = 4;
thread_local int depth = 0;

class InlineExecutor : public tf::Executor {
 public:
  explicit InlineExecutor(std::unique_ptr<tf::Executor> stock) : stock_(std::move(stock)) {}

 private:
  void RunAsyncInternal(const Args& args, DoneCallback done) override {
    Args own = args;
    own.runner = [pool = args.runner, caller = std::this_thread::get_id()](Args::Closure work) {
      if (std::this_thread::get_id() != caller || depth >= kMostDepth) return pool(std::move(work));
      ++depth;
      work();  // The last one destroys this function's captures.
      --depth;
    };
    stock_->RunAsync(own, std::move(done));
  }

  const std::unique_ptr<tf::Executor> stock_;
};

// Such a node may wait for another thread's work, or have work of its own to spread.
bool NeedsThreads(const tf::Node& node, const std::string& device) {
  for (const char* word : {"PyFunc", "Collective", "Iterator", "Dataset"}) {
    if (node.type_string().find(word) != std::string::npos) return true;
  }
  for (const auto& [name, value] : node.attrs()) {
    if (value.has_func() || value.list().func_size() > 0) return true;
    // Each device should get its launches from a thread of its own.
    const bool is_peer = name == (node.IsSend() ? "recv_device" : "send_device");
    if (is_peer && value.s() != device && value.s().find("CPU:") == std::string::npos) return true;
  }
  return false;
}

bool OnlyPassesOn(const tf::Node& node) {
  return node.IsArg() || node.IsRetval() || node.IsSend() || node.IsRecv() || node.IsIdentity() ||
         node.IsConstant() || node.type_string() == "NoOp";
}

class Factory : public tf::ExecutorFactory {
 public:
  explicit Factory(std::string device_type) : device_type_(std::move(device_type)) {}

  // This gets one device's part of a function. The CPU's own arithmetic keeps its threads.
  absl::Status NewExecutor(const tf::LocalExecutorParams& params, const tf::Graph& graph,
                           std::unique_ptr<tf::Executor>* executor) override {
    const absl::Status status = tf::NewExecutor("", params, graph, executor);
    if (!status.ok()) return status;
    const bool is_ours = params.device->device_type() == device_type_;
    for (const tf::Node* node : graph.op_nodes()) {
      if (is_ours ? NeedsThreads(*node, params.device->name()) : !OnlyPassesOn(*node))
        return status;
    }
    *executor = std::make_unique<InlineExecutor>(std::move(*executor));
    return status;
  }

 private:
  const std::string device_type_;
};

}  // namespace

void RegisterInlineExecutor(const char* device_type) {
  tf::ExecutorFactory::Register(kInlineExecutor, new Factory(device_type));
}

}  // namespace tf_opencl::plugin::abi
