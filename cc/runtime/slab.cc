#include "cc/runtime/slab.h"

#include <atomic>

#include "cc/runtime/context.h"
#include "cc/runtime/driver_quirks.h"

namespace tf_opencl::runtime {
namespace {

std::atomic<uint64_t> last_id{0};

// Arm's driver maps no other buffers in place.
cl_mem_flags FlagsFor(const DeviceInfo& device) {
  return CL_MEM_READ_WRITE | (MapsInPlace(device) ? CL_MEM_ALLOC_HOST_PTR : 0);
}

}  // namespace

Slab::Slab(Context& context, int64_t bytes)
    : memory_(CL_CREATE(CreateBuffer, context.handle(), FlagsFor(context.info()), bytes, nullptr)),
      bytes_(bytes),
      id_(++last_id) {
  static constexpr int32_t kZero = 0;
  const cl_command_queue queue = context.side_queue();
  CL_CALL(EnqueueWriteBuffer, queue, handle(), CL_FALSE, 0, sizeof(kZero), &kZero, 0, nullptr,
          nullptr);
  // A blocking write may return before the data has arrived.
  CL_CALL(Finish, queue);
}

}  // namespace tf_opencl::runtime
