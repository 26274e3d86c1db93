// An upload copies its source before it returns, a download blocks, and each device runs its
// commands in order. So whatever TensorFlow wants to wait for is as good as done already: its
// events are born complete, and its dependencies between streams need no work.

#include "cc/plugin/stream_executor.h"

#include <cstdlib>

#include "cc/graph/exporting.h"
#include "cc/plugin/failure_trap.h"
#include "cc/plugin/status.h"
#include "tensorflow/c/experimental/stream_executor/stream_executor.h"

struct SP_Event_st {};

namespace tf_opencl::plugin {
namespace {

using runtime::Device;

Device& DeviceOf(const SP_Device* device) { return *static_cast<Device*>(device->device_handle); }

template <typename F>
void GuardAndReport(TF_Status* status, F&& body) {
  Guard(status, body);
  if (TF_GetCode(status) == TF_OK) return;
  FailureTrap::Report(Error(static_cast<Code>(TF_GetCode(status)), TF_Message(status)));
}

// Goes by the addresses, since TensorFlow can be wrong about where a tensor is: it takes any int32
// tensor to be on the host, for one.
void Transfer(void* destination, const void* source, int64_t bytes, TF_Status* status) {
  GuardAndReport(status, [&] { CopyBytes(destination, source, bytes); });
}

template <typename Pattern>
void Fill(const SP_Device*, SP_Stream, SP_DeviceMemoryBase* location, Pattern pattern,
          uint64_t bytes, TF_Status* status) {
  GuardAndReport(status, [&] { FillBytes(location->opaque, &pattern, sizeof pattern, bytes); });
}

void Wait(const SP_Device* device, TF_Status* status) {
  Guard(status, [&] { DeviceOf(device).queue().Wait(); });
}

void Allocate(const SP_Device* device, uint64_t bytes, int64_t, SP_DeviceMemoryBase* memory) {
  runtime::MemoryPool& pool = DeviceOf(device).memory();
  memory->struct_size = SP_DEVICE_MEMORY_BASE_STRUCT_SIZE;
  memory->size = bytes;
  try {
    memory->opaque = pool.Allocate(bytes);
  } catch (const Error& failure) {
    // Outside our kernels the tensor is about to be copied to. Without an address that would be
    // "Dst tensor is not initialized"; with a placeholder the copy fails with the true cause.
    memory->opaque = FailureTrap::Report(failure) ? nullptr : pool.Placeholder(bytes, failure);
  } catch (const std::bad_alloc&) {
    memory->opaque = nullptr;
  }
}

// get_memory_info doesn't come here, so shims/required/device_config.py reads the pool itself.
TF_Bool GetAllocatorStats(const SP_Device* device, SP_AllocatorStats* out) {
  const runtime::MemoryStats stats = DeviceOf(device).memory().stats();
  out->struct_size = SP_ALLOCATORSTATS_STRUCT_SIZE;
  out->num_allocs = stats.allocations;
  out->bytes_in_use = stats.bytes_in_use;
  out->peak_bytes_in_use = stats.peak_bytes_in_use;
  out->largest_alloc_size = stats.largest_allocation;
  out->has_bytes_limit = true;
  out->bytes_limit = stats.bytes_limit;
  out->bytes_reserved = stats.bytes_reserved;
  return true;
}

void SetMemoryFunctions(SP_StreamExecutor& executor) {
  executor.allocate = Allocate;
  executor.deallocate = [](const SP_Device* device, SP_DeviceMemoryBase* memory) {
    DeviceOf(device).memory().Free(memory->opaque);
  };
  executor.host_memory_allocate = [](const SP_Device*, uint64_t bytes) {
    // TensorFlow aborts on any smaller alignment.
    void* memory = nullptr;
    return posix_memalign(&memory, 256, bytes) == 0 ? memory : nullptr;
  };
  executor.host_memory_deallocate = [](const SP_Device*, void* memory) { std::free(memory); };
  executor.get_allocator_stats = GetAllocatorStats;
  executor.device_memory_usage = [](const SP_Device* device, int64_t* free,
                                    int64_t* total) -> TF_Bool {
    const runtime::MemoryStats stats = DeviceOf(device).memory().stats();
    *total = stats.bytes_limit;
    *free = stats.bytes_limit - stats.bytes_in_use;
    return true;
  };
}

void SetTransferFunctions(SP_StreamExecutor& executor) {
  using Memory = SP_DeviceMemoryBase;
  executor.memcpy_dtoh = [](const SP_Device*, SP_Stream, void* to, const Memory* from,
                            uint64_t bytes,
                            TF_Status* status) { Transfer(to, from->opaque, bytes, status); };
  executor.memcpy_htod = [](const SP_Device*, SP_Stream, Memory* to, const void* from,
                            uint64_t bytes,
                            TF_Status* status) { Transfer(to->opaque, from, bytes, status); };
  executor.memcpy_dtod = [](const SP_Device*, SP_Stream, Memory* to, const Memory* from,
                            uint64_t bytes, TF_Status* status) {
    Transfer(to->opaque, from->opaque, bytes, status);
  };
  executor.sync_memcpy_dtoh = [](const SP_Device*, void* to, const Memory* from, uint64_t bytes,
                                 TF_Status* status) { Transfer(to, from->opaque, bytes, status); };
  executor.sync_memcpy_htod = [](const SP_Device*, Memory* to, const void* from, uint64_t bytes,
                                 TF_Status* status) { Transfer(to->opaque, from, bytes, status); };
  executor.sync_memcpy_dtod = [](const SP_Device*, Memory* to, const Memory* from, uint64_t bytes,
                                 TF_Status* status) {
    Transfer(to->opaque, from->opaque, bytes, status);
  };
  executor.mem_zero = [](const SP_Device* device, SP_Stream stream, Memory* location,
                         uint64_t bytes, TF_Status* status) {
    Fill<uint8_t>(device, stream, location, 0, bytes, status);
  };
  executor.memset = Fill<uint8_t>;
  executor.memset32 = Fill<uint32_t>;
}

void CreateStream(const SP_Device* device, SP_Stream* stream, TF_Status* status) {
  Guard(status, [&] { *stream = new SP_Stream_st{&DeviceOf(device)}; });
}

void SetStreamFunctions(SP_StreamExecutor& executor) {
  executor.create_stream = CreateStream;
  executor.create_stream_with_options = [](const SP_Device* device, const SP_StreamOptions*,
                                           SP_Stream* stream, TF_Status* status) {
    CreateStream(device, stream, status);
  };
  executor.destroy_stream = [](const SP_Device*, SP_Stream stream) { delete stream; };
  executor.create_stream_dependency = [](const SP_Device*, SP_Stream, SP_Stream, TF_Status*) {};
  // TensorFlow aborts once a stream is in error, so each call reports a lost device for itself.
  executor.get_stream_status = [](const SP_Device*, SP_Stream, TF_Status*) {};
  executor.block_host_until_done = [](const SP_Device* device, SP_Stream, TF_Status* status) {
    Wait(device, status);
  };
  executor.synchronize_all_activity = Wait;
  executor.host_callback = [](const SP_Device*, SP_Stream, SE_StatusCallbackFn callback,
                              void* argument) -> TF_Bool {
    const Status status;
    callback(argument, status.get());
    return status.ok();
  };
}

void SetEventFunctions(SP_StreamExecutor& executor) {
  static SP_Event_st complete;
  executor.create_event = [](const SP_Device*, SP_Event* event, TF_Status*) { *event = &complete; };
  executor.destroy_event = [](const SP_Device*, SP_Event) {};
  executor.get_event_status = [](const SP_Device*, SP_Event) { return SE_EVENT_COMPLETE; };
  executor.record_event = [](const SP_Device*, SP_Stream, SP_Event, TF_Status*) {};
  executor.wait_for_event = [](const SP_Device*, SP_Stream, SP_Event, TF_Status*) {};
  executor.block_host_for_event = [](const SP_Device* device, SP_Event, TF_Status* status) {
    Wait(device, status);
  };
}

// TensorFlow insists on these and never calls them.
void SetTimerFunctions(SP_StreamExecutor& executor) {
  executor.create_timer = [](const SP_Device*, SP_Timer*, TF_Status* status) {
    TF_SetStatus(status, TF_UNIMPLEMENTED, "OpenCL devices are timed by the profiler");
  };
  executor.destroy_timer = [](const SP_Device*, SP_Timer) {};
  executor.start_timer = [](const SP_Device*, SP_Stream, SP_Timer, TF_Status*) {};
  executor.stop_timer = executor.start_timer;
}

// The struct's size differs between releases, so it is never assigned as a whole.
void CreateStreamExecutor(const SP_Platform*, SE_CreateStreamExecutorParams* params, TF_Status*) {
  SP_StreamExecutor& executor = *params->stream_executor;
  executor.struct_size = SP_STREAMEXECUTOR_STRUCT_SIZE;
  SetMemoryFunctions(executor);
  SetTransferFunctions(executor);
  SetStreamFunctions(executor);
  SetEventFunctions(executor);
  SetTimerFunctions(executor);
}

// An error from here would take TensorFlow down. The Python package explains why there is no
// device.
void GetDeviceCount(const SP_Platform*, int* count, TF_Status*) {
  *count = 0;
  // The TFLite converter restores variables in a session of its own and reads them as host memory.
  // It hides GPUs from that session, but not plug-ins.
  if (graph::IsExporting()) return;
  Guard(Status().get(), [&] { *count = runtime::Devices().size(); });
}

void CreateDevice(const SP_Platform*, SE_CreateDeviceParams* params, TF_Status* status) {
  Guard(status, [&] {
    Device* device = runtime::Devices().at(params->ordinal);
    SP_Device& out = *params->device;
    out.struct_size = SP_DEVICE_STRUCT_SIZE;
    out.ordinal = params->ordinal;
    out.device_handle = device;
    out.hardware_name = device->info().name.c_str();
    out.device_vendor = device->info().vendor.c_str();
    out.pci_bus_id = device->info().pci_address.c_str();
  });
}

void SetPlatformFunctions(SP_PlatformFns& platform) {
  platform.struct_size = SP_PLATFORM_FNS_STRUCT_SIZE;
  platform.get_device_count = GetDeviceCount;
  platform.create_device = CreateDevice;
  platform.destroy_device = [](const SP_Platform*, SP_Device*) {};
  platform.create_device_fns = [](const SP_Platform*, SE_CreateDeviceFnsParams* params,
                                  TF_Status*) {
    params->device_fns->struct_size = SP_DEVICE_FNS_STRUCT_SIZE;
    // Without this TensorFlow logs that it could not find the node.
    params->device_fns->get_numa_node = [](const SP_Device*) { return 0; };
  };
  platform.destroy_device_fns = [](const SP_Platform*, SP_DeviceFns*) {};
  platform.create_stream_executor = CreateStreamExecutor;
  platform.destroy_stream_executor = [](const SP_Platform*, SP_StreamExecutor*) {};
  platform.create_timer_fns = [](const SP_Platform*, SP_TimerFns* timer, TF_Status*) {
    timer->struct_size = SP_TIMER_FNS_STRUCT_SIZE;
    timer->nanoseconds = [](SP_Timer) { return uint64_t{0}; };
  };
  platform.destroy_timer_fns = [](const SP_Platform*, SP_TimerFns*) {};
}

}  // namespace
}  // namespace tf_opencl::plugin

__attribute__((visibility("default"))) void SE_InitPlugin(SE_PlatformRegistrationParams* params,
                                                          TF_Status*) {
  SP_Platform& platform = *params->platform;
  platform.struct_size = SP_PLATFORM_STRUCT_SIZE;
  platform.name = tf_opencl::plugin::kDeviceType;
  platform.type = tf_opencl::plugin::kDeviceType;
  platform.supports_unified_memory = false;
  // TensorFlow's allocator stalls for ten seconds before it reports a lack of memory, and knows
  // nothing of the largest size of one buffer.
  platform.use_bfc_allocator = false;
  platform.force_memory_growth = true;
  tf_opencl::plugin::SetPlatformFunctions(*params->platform_fns);
  params->destroy_platform = [](SP_Platform*) {};
  params->destroy_platform_fns = [](SP_PlatformFns*) {};
}
