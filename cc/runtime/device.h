// The OpenCL devices of this machine.

#ifndef TF_OPENCL_CC_RUNTIME_DEVICE_H_
#define TF_OPENCL_CC_RUNTIME_DEVICE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "cc/runtime/device_info.h"
#include "cc/runtime/memory_pool.h"
#include "cc/runtime/program_cache.h"
#include "cc/runtime/queue.h"

namespace tf_opencl::runtime {

// Totals since the process started.
struct Counters {
  int64_t launches = 0;
  int64_t uploaded_bytes = 0;
  int64_t downloaded_bytes = 0;
  int64_t programs_compiled = 0;
  int64_t programs_from_helpers = 0;  // Of those compiled.
  int64_t programs_loaded = 0;        // From the disk cache.
  int64_t plans = 0;
  int64_t waits = 0;  // Downloads and synchronisations that follow a launch.
};

class Device {
 public:
  explicit Device(std::unique_ptr<Context> context);
  ~Device();

  const DeviceInfo& info() const;
  Queue& queue();
  MemoryPool& memory();
  ProgramCache& programs();
  Counters counters() const;
  void CountPlan();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Every usable device of every platform, GPUs first; position i is /OPENCL:i. They live until the
// process ends. Throws, with the cause, where there is no OpenCL loader.
const std::vector<Device*>& Devices();

// A sentence for each device or platform that Devices() leaves out as unusable or as a duplicate.
const std::vector<std::string>& SkippedDevices();

// Ends the build helpers, waits for all devices and ignores their failures. A driver that is still
// working while the process exits can crash it.
void DrainDevices() noexcept;

}  // namespace tf_opencl::runtime

#endif  // TF_OPENCL_CC_RUNTIME_DEVICE_H_
