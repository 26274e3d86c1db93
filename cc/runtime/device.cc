#include "cc/runtime/device.h"

#include <atomic>
#include <utility>

#include "cc/base/settings.h"
#include "cc/runtime/context.h"
#include "cc/runtime/discovery.h"

namespace tf_opencl::runtime {
namespace {

struct Machine {
  std::vector<Device*> devices;
  std::vector<std::string> skipped;
};

std::atomic<bool> discovered{false};

// Never destroyed: TensorFlow frees tensors until the very end of the process.
const Machine& GetMachine() {
  static const Machine* const machine = [] {
    auto found = std::make_unique<Machine>();
    for (FoundDevice& device : ChooseDevices(FindDevices(found->skipped),
                                             GetSettings().visible_devices, found->skipped)) {
      found->devices.push_back(new Device(std::make_unique<Context>(std::move(device))));
    }
    discovered = true;
    return found.release();
  }();
  return *machine;
}

}  // namespace

struct Device::State {
  explicit State(std::unique_ptr<Context> owned)
      : context(std::move(owned)), memory(*context), programs(*context), queue(*context) {}

  std::unique_ptr<Context> context;
  MemoryPool memory;
  ProgramCache programs;
  Queue queue;
};

Device::Device(std::unique_ptr<Context> context)
    : state_(std::make_unique<State>(std::move(context))) {}
Device::~Device() = default;

const DeviceInfo& Device::info() const { return state_->context->info(); }
Queue& Device::queue() { return state_->queue; }
MemoryPool& Device::memory() { return state_->memory; }
ProgramCache& Device::programs() { return state_->programs; }

Counters Device::counters() const {
  const Context::Totals& totals = state_->context->totals();
  return {totals.launches,
          totals.uploaded_bytes,
          totals.downloaded_bytes,
          totals.programs_compiled,
          totals.programs_from_helpers,
          totals.programs_loaded,
          totals.plans,
          totals.waits};
}

void Device::CountPlan() { ++state_->context->totals().plans; }

const std::vector<Device*>& Devices() { return GetMachine().devices; }
const std::vector<std::string>& SkippedDevices() { return GetMachine().skipped; }

void DrainDevices() noexcept {
  if (!discovered) return;
  for (Device* device : Devices()) {
    device->programs().DismissHelpers();
    try {
      device->queue().Wait();
    } catch (const Error&) {
      // A device that is lost, or the parent process's, has nothing to finish.
    }
  }
}

}  // namespace tf_opencl::runtime
