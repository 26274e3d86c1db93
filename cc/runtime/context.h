// What the queue, the memory pool and the program cache of one device share.

#ifndef TF_OPENCL_CC_RUNTIME_CONTEXT_H_
#define TF_OPENCL_CC_RUNTIME_CONTEXT_H_

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>

#include "cc/runtime/build_helpers.h"
#include "cc/runtime/command_stream.h"
#include "cc/runtime/discovery.h"
#include "cc/runtime/opencl.h"

namespace tf_opencl::runtime {

// Thread-safe. The OpenCL context is made on first use: it takes hundreds of megabytes on some
// cards, which a process that uses another card should leave alone.
class Context {
 public:
  struct Totals {
    std::atomic<int64_t> launches{0};
    std::atomic<int64_t> uploaded_bytes{0};
    std::atomic<int64_t> downloaded_bytes{0};
    std::atomic<int64_t> programs_compiled{0};
    std::atomic<int64_t> programs_from_helpers{0};
    std::atomic<int64_t> programs_loaded{0};
    std::atomic<int64_t> plans{0};
    std::atomic<int64_t> waits{0};
  };

  explicit Context(FoundDevice device);

  const DeviceInfo& info() const { return device_.info; }
  cl_device_id device() const { return device_.id; }
  cl_context handle();
  // The in-order queue that all work goes through.
  CommandStream& commands() { return commands_; }
  // For transfers that need not wait for that work.
  cl_command_queue side_queue();
  BuildHelpers& helpers() { return helpers_; }
  Totals& totals() { return totals_; }

  // Throws in a forked child, and once the device is lost.
  void CheckUsable() const;
  // Takes the outcome of commands that ran. After a failure nothing in device memory can be
  // trusted, so the device counts as lost from then on.
  void CheckExecution(cl_int status, const char* function);

 private:
  void Open();

  const FoundDevice device_;
  std::mutex mutex_;
  Owned<cl_context> handle_;
  Owned<cl_command_queue> side_queue_;
  std::atomic<bool> lost_{false};
  std::string cause_of_loss_;  // Constant once lost_ is set.
  Totals totals_;
  CommandStream commands_;
  BuildHelpers helpers_;
};

}  // namespace tf_opencl::runtime

#endif  // TF_OPENCL_CC_RUNTIME_CONTEXT_H_
