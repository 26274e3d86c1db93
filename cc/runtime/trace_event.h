// What a profile knows about one command.

#ifndef TF_OPENCL_CC_RUNTIME_TRACE_EVENT_H_
#define TF_OPENCL_CC_RUNTIME_TRACE_EVENT_H_

#include <cstdint>
#include <string>

namespace tf_opencl::runtime {

enum class CommandKind { kKernel, kUpload, kDownload, kCopy, kFill };

struct TraceEvent {
  CommandKind kind = CommandKind::kKernel;
  std::string name;    // The kernel's function, or the kind of transfer.
  std::string label;   // The user's ops; empty for a transfer.
  int64_t bytes = 0;   // Of a transfer.
  int64_t groups = 0;  // Of a kernel, as is the next.
  int group_size = 0;
  int64_t start_ns = 0;  // On the host's clock, since the Unix epoch.
  int64_t duration_ns = 0;
};

}  // namespace tf_opencl::runtime

#endif  // TF_OPENCL_CC_RUNTIME_TRACE_EVENT_H_
