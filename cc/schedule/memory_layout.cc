#include "cc/schedule/memory_layout.h"

#include <algorithm>

#include "cc/base/arithmetic.h"
#include "cc/schedule/workspace.h"

namespace tf_opencl::compiler {
namespace {

// Smaller blocks pack less tightly, but are easier to find in a pool that has been in use.
constexpr int64_t kMaxBlockBytes = int64_t{1} << 30;

}  // namespace

Locations LayOutMemory(const Footprints& kernels, const std::vector<Batch>& batches, int num_inputs,
                       const ir::Nodes& outputs, const Target& target, MemoryLayout& layout) {
  Locations locations;
  int next_binding = num_inputs;
  for (const ir::Node* output : outputs) locations[output] = {next_binding++};
  const int constants_binding = next_binding++;

  std::string& constants = layout.constants;
  std::vector<Temporary> temporaries;
  std::unordered_map<const ir::Node*, size_t> temporary_of;
  const auto use = [&](const ir::Node* home, int launch) {
    if (locations.count(home)) return;
    const auto* input = home->As<ir::InputNode>();
    if (input && !input->in_host_memory) {
      locations[home] = {input->slot};
    } else if (const auto* constant = home->As<ir::ConstantNode>()) {
      constants.resize(RoundUp(constants.size(), kTensorAlignment));
      locations[home] = {constants_binding, static_cast<int64_t>(constants.size())};
      constants += constant->bytes;
    } else {
      const auto [entry, is_new] = temporary_of.try_emplace(home, temporaries.size());
      if (is_new) temporaries.push_back({home->bytes(), input ? 0 : launch, launch});
      temporaries[entry->second].last_launch = launch;
    }
  };
  for (size_t launch = 0; launch < batches.size(); ++launch) {
    for (int group : batches[launch]) {
      for (const TensorUse& tensor : kernels[group]->tensors) use(tensor.home.node, launch);
    }
  }

  layout.blocks =
      PackTemporaries(temporaries, std::min(kMaxBlockBytes, target.chip.max_allocation / 2));
  for (const auto& [home, i] : temporary_of) {
    const Location location{next_binding + temporaries[i].block, temporaries[i].offset};
    locations[home] = location;
    if (const auto* input = home->As<ir::InputNode>()) {
      layout.uploads.push_back({input->slot, location, home->bytes()});
    }
  }
  return locations;
}

}  // namespace tf_opencl::compiler
