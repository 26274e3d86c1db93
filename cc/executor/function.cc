#include "cc/executor/function.h"

#include <optional>
#include <random>
#include <unordered_map>
#include <utility>

#include "cc/executor/targets.h"

namespace tf_opencl::executor {
namespace {

constexpr size_t kMaxEntries = 512;

// Asks for the elements of a host input, or for those that the host or a plan computes.
struct Question {
  std::string Ask(runtime::Device& device, const Bindings& bindings) const {
    if (node) return Outcome(bindings);
    if (!plan) return std::string(static_cast<const char*>(bindings[slot].host), bytes);
    const runtime::Allocation result(device.memory(), bytes);
    Bindings all = bindings;
    all.push_back({result.buffer()});
    plan->Run(std::move(all));
    std::string answer(bytes, '\0');
    device.queue().Download(answer.data(), result.buffer(), bytes);
    return answer;
  }

  // A division by zero is an outcome too, since it may be in a branch that isn't taken.
  std::string Outcome(const Bindings& bindings) const {
    try {
      return "=" + EvaluateOnHost(node, bindings);
    } catch (const Error&) {
      return "!";
    }
  }

  int slot;
  std::unique_ptr<Plan> plan;
  int64_t bytes;
  const ir::Node* node = nullptr;
  std::shared_ptr<const ir::Graph> graph = nullptr;  // That holds the node.
};

const ir::Node* CopyInto(ir::Graph& graph, const ir::Node* root) {
  std::unordered_map<const ir::Node*, const ir::Node*> copies;
  for (const ir::Node* node : ir::Ancestors({root})) {
    ir::Node copy{node->detail, node->dtype, node->size};
    for (const ir::Node* operand : node->operands) copy.operands.push_back(copies.at(operand));
    copies[node] = graph.Add(std::move(copy));
  }
  return copies.at(root);
}

void AppendNumber(std::string& key, int64_t number) {
  key.append(reinterpret_cast<const char*>(&number), sizeof number);
}

}  // namespace

struct Function::Entry {
  std::optional<Question> question;
  std::optional<Executable> executable;
};

// Finds or makes the executable for one invocation.
class Function::Request {
 public:
  Request(Function& function, Invocation& invocation)
      : function_(function), invocation_(invocation) {
    const std::vector<graph::Port>& ports = function.subgraph_.inputs;
    Ensure(invocation.arguments.size() == ports.size(), "a kernel got too few or too many inputs");
    AppendNumber(key_, reinterpret_cast<intptr_t>(&invocation.device) + invocation.allow_tf32 +
                           2 * NeedsDeterminism());
    std::unordered_map<const void*, int> variables;
    inputs_.reserve(ports.size());
    bindings_.reserve(ports.size() + function.subgraph_.outputs.size() + 4);
    for (size_t i = 0; i < ports.size(); ++i) {
      const Argument& argument = invocation.arguments[i];
      const bool is_variable = ports[i].dtype == ir::DType::kResource;
      const bool on_host = ports[i].in_host_memory && !is_variable;
      const bool exists = ir::NumElements(argument.shape) > 0;
      Binding& binding = bindings_.emplace_back();
      if (on_host) {
        binding.host = argument.data;
      } else if (exists) {
        binding.device = invocation.device.memory().Resolve(argument.data);
      }
      const int slot =
          is_variable && exists ? variables.try_emplace(argument.variable, i).first->second : i;
      inputs_.push_back({slot, on_host, binding.device.offset % ir::kVectorAlignment == 0});
      AppendNumber(key_, int64_t{slot} << 32 | argument.shape.size() << 16 |
                             static_cast<int>(argument.dtype) << 1 | inputs_.back().aligned);
      for (int64_t size : argument.shape) AppendNumber(key_, size);
    }
    bindings_.push_back({{}, &function.counter_});
  }

  // Returns by how much the counter is to advance.
  uint64_t Run() {
    const size_t shapes_only = key_.size();
    std::shared_ptr<const Entry> entry;
    while ((entry = Find()) && entry->question)
      key_ += entry->question->Ask(invocation_.device, bindings_);
    if (!entry) {
      invocation_.RequireCertainty();
      key_.resize(shapes_only);
      entry = Build();
    }
    entry->executable->Run(invocation_, std::move(bindings_));
    return entry->executable->counter_step();
  }

 private:
  std::shared_ptr<const Entry> Find() {
    const std::lock_guard lock(function_.cache_mutex_);
    const auto* entry = function_.cache_.Find(key_);
    return entry ? *entry : nullptr;
  }

  void Remember(const std::shared_ptr<const Entry>& entry) {
    const std::lock_guard lock(function_.cache_mutex_);
    function_.cache_.Insert(key_, entry);
  }

  std::string Ask(Question question) {
    const auto entry = std::make_shared<Entry>();
    entry->question = std::move(question);
    const std::string answer = entry->question->Ask(invocation_.device, bindings_);
    Remember(entry);
    key_ += answer;
    return answer;
  }

  std::string Read(const ir::Node* node, Keying keying) {
    if (!node->on_host) {
      runtime::Device& device = invocation_.device;
      const ir::Computation computation{{node}, {}};
      auto plan = std::make_unique<Plan>(device, computation, bindings_.size(),
                                         TargetFor(device, invocation_.allow_tf32, computation));
      return Ask({0, std::move(plan), node->bytes()});
    }
    if (keying == Keying::kByOutcome && !node->is_known) {
      // A question outlives the recording, so it gets a small graph of its own.
      const auto graph = std::make_shared<ir::Graph>();
      Ask({0, nullptr, 0, CopyInto(*graph, node), graph});
      return EvaluateOnHost(node, bindings_);
    }
    for (const ir::Node* ancestor : node->is_known ? ir::Nodes() : ir::Ancestors({node})) {
      const auto* input = ancestor->As<ir::InputNode>();
      if (!input || is_asked_[input->slot]) continue;
      is_asked_[input->slot] = true;
      Ask({input->slot, nullptr, ancestor->bytes()});
    }
    return EvaluateOnHost(node, bindings_);
  }

  std::shared_ptr<const Entry> Build() {
    const auto graph = std::make_shared<ir::Graph>();
    const ir::Graph::Scope scope(*graph);
    const int num_slots = static_cast<int>(bindings_.size());
    is_asked_.assign(num_slots, false);
    std::unordered_map<const ir::Node*, std::string> answers;  // So that nothing is asked twice.
    Environment environment{{},
                            [&](const ir::Value& x, Keying keying) {
                              if (!answers.count(x.node()))
                                answers.emplace(x.node(), Read(x.node(), keying));
                              return answers.at(x.node());
                            },
                            ir::Input({num_slots - 1, true, true}, ir::DType::kUint64, {}),
                            function_.nonce_};
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const Argument& argument = invocation_.arguments[i];
      environment.arguments.push_back(ir::Input(inputs_[i], argument.dtype, argument.shape));
    }
    const Recording recording = Record(function_.subgraph_, environment);
    const auto entry = std::make_shared<Entry>();
    entry->executable.emplace(function_.subgraph_, graph, environment.arguments, recording,
                              num_slots, invocation_);
    Remember(entry);
    return entry;
  }

  Function& function_;
  Invocation& invocation_;
  std::string key_;
  std::vector<ir::InputNode> inputs_;
  Bindings bindings_;  // The arguments, and then the counter.
  std::vector<bool> is_asked_;
};

Function::Function(graph::Subgraph subgraph)
    : subgraph_(std::move(subgraph)),
      is_stateful_(!subgraph_.is_cluster && subgraph_.steps[0].spec->stateful),
      cache_(kMaxEntries) {
  if (!is_stateful_) return;
  std::random_device entropy;
  for (uint64_t& word : nonce_) word = uint64_t{entropy()} << 32 | entropy();
}

Function::~Function() = default;

void Function::Run(Invocation& invocation) {
  std::unique_lock lock(counter_mutex_, std::defer_lock);
  if (is_stateful_) lock.lock();
  const uint64_t step = Request(*this, invocation).Run();
  if (is_stateful_) counter_ += step;
}

}  // namespace tf_opencl::executor
