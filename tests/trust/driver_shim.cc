// An OpenCL library for tests, to be named in TF_OPENCL_LIBRARY. It passes each call on to the
// system's loader, but can make one fail, and with SMALL_GPU set it plays a GPU with tight limits
// and refuses what exceeds them. That GPU's buffers are aligned to BUFFER_ALIGNMENT bytes and no
// more, and its kernels take at most KERNEL_GROUP_SIZE work-items, as if short of registers.
//
// These make it play other devices, without those limits:
//   GPU_NAME       A GPU of that name, with its own memory unless INTEGRATED is set.
//   COMPUTE_UNITS  What it reports as their number.
//   NO_DOUBLES     The position of a device that has no doubles.
//   SLOW_FLUSH     clFlush waits for the device, which takes a while.
//   SOURCE_PREFIX  What its compiler knows beforehand, as OpenCL C.
//
// OpenCL's arguments are all integers or pointers, so one signature serves for every function and
// the shim needs no OpenCL header.

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <utility>

namespace {

using Word = intptr_t;
constexpr int kWords = 10;

constexpr size_t kMaxWorkGroupSize = 64;
constexpr size_t kLocalMemory = 16 << 10;
constexpr size_t kMaxParameterSize = 512;

size_t Setting(const char* name, size_t fallback) {
  const char* text = std::getenv(name);
  return text ? std::stoul(text) : fallback;
}

const size_t kAlignment = Setting("BUFFER_ALIGNMENT", 16);
const size_t kKernelGroupSize = Setting("KERNEL_GROUP_SIZE", kMaxWorkGroupSize);

constexpr Word kUseHostMemory = 1 << 3, kAllocateHostMemory = 1 << 4;
constexpr Word kOutOfResources = -5, kInvalidWorkGroupSize = -54;

enum Query : uint32_t {
  kDeviceType = 0x1000,
  kDeviceComputeUnits = 0x1002,
  kDeviceWorkGroupSize = 0x1004,
  kDeviceParameterSize = 0x1017,
  kDeviceAlignment = 0x1019,
  kDeviceLocalMemory = 0x1023,
  kDeviceName = 0x102B,
  kDeviceExtensions = 0x1030,
  kDeviceUnifiedMemory = 0x1035,
  kKernelWorkGroupSize = 0x11B0,
  kKernelLocalMemory = 0x11B2,
};

std::mutex mutex;
std::string doomed_function;
int doomed_status = 0;
std::map<Word, std::map<uint32_t, size_t>> argument_sizes;  // By kernel.
std::map<std::string, size_t> counts;
std::map<Word, size_t> device_positions;
size_t unflushed_groups = 0;

Word Forward(const std::string& name, const Word (&w)[kWords]) {
  const char* chosen = std::getenv("SHIMMED_LIBRARY");
  static void* const library = dlopen(chosen ? chosen : "libOpenCL.so.1", RTLD_NOW);
  const auto function =
      reinterpret_cast<Word (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word)>(
          dlsym(library, name.c_str()));
  return function(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9]);
}

void LowerLimits(uint32_t query, Word value) {
  auto* size = reinterpret_cast<size_t*>(value);
  if (query == kDeviceType) *size = 4;  // A GPU.
  if (query == kDeviceWorkGroupSize) *size = kMaxWorkGroupSize;
  if (query == kDeviceParameterSize) *size = kMaxParameterSize;
  if (query == kDeviceLocalMemory) *size = kLocalMemory;
  if (query == kDeviceAlignment) *reinterpret_cast<uint32_t*>(value) = 8 * kAlignment;
  if (query == kDeviceUnifiedMemory) *reinterpret_cast<uint32_t*>(value) = 0;
}

Word CheckLaunch(Word kernel, const size_t* group_size) {
  uint64_t local_memory = 0;
  Forward("clGetKernelWorkGroupInfo", {kernel, 0, kKernelLocalMemory, sizeof(local_memory),
                                       reinterpret_cast<Word>(&local_memory)});
  std::lock_guard lock(mutex);
  size_t parameter_size = 0;
  for (const auto& [index, size] : argument_sizes[kernel]) parameter_size += size;
  if (*group_size > kKernelGroupSize) return kInvalidWorkGroupSize;
  return local_memory > kLocalMemory || parameter_size > kMaxParameterSize ? kOutOfResources : 0;
}

// A CPU runtime works in the memory that it is given, which here is never freed.
Word CreateBarelyAlignedBuffer(Word context, Word flags, Word bytes, Word status) {
  constexpr size_t kPage = 4096;
  void* memory = std::aligned_alloc(kPage, (bytes / kPage + 2) * kPage);
  return Forward("clCreateBuffer", {context, flags | kUseHostMemory, bytes,
                                    reinterpret_cast<Word>(memory) + Word(kAlignment), status});
}

Word AsSmallGpu(const std::string& name, const Word (&w)[kWords]) {
  if (name == "clCreateBuffer" && !(w[1] & kAllocateHostMemory)) {
    return CreateBarelyAlignedBuffer(w[0], w[1], w[2], w[4]);
  }
  if (name == "clEnqueueNDRangeKernel") {
    if (const Word status = CheckLaunch(w[1], reinterpret_cast<const size_t*>(w[5]))) return status;
  }
  const Word result = Forward(name, w);
  std::lock_guard lock(mutex);
  if (name == "clGetDeviceInfo" && w[3]) LowerLimits(w[1], w[3]);
  if (name == "clGetKernelWorkGroupInfo" && uint32_t(w[2]) == kKernelWorkGroupSize) {
    *reinterpret_cast<size_t*>(w[4]) = kKernelGroupSize;
  }
  if (name == "clCreateKernel") argument_sizes.erase(result);
  if (name == "clSetKernelArg") argument_sizes[w[0]][w[1]] = w[2];
  return result;
}

void Disguise(Word device, uint32_t query, char* value) {
  const size_t position =
      device_positions.try_emplace(device, device_positions.size()).first->second;
  auto* number = reinterpret_cast<uint32_t*>(value);
  if (query == kDeviceComputeUnits) *number = Setting("COMPUTE_UNITS", *number);
  if (query == kDeviceExtensions && position == Setting("NO_DOUBLES", -1))
    *std::strstr(value, "cl_khr_fp64") = '_';
  if (!std::getenv("GPU_NAME")) return;
  if (query == kDeviceType) *number = 4;
  if (query == kDeviceUnifiedMemory) *number = Setting("INTEGRATED", 0);
}

void Count(const std::string& name, const Word (&w)[kWords]) {
  ++counts[name];
  if (gettid() == getpid()) ++counts[name + " on the main thread"];
  if (name == "clCreateBuffer" && !(w[1] & kAllocateHostMemory)) ++counts["buffers for a card"];
  if (name == "clFlush" || name == "clFinish") unflushed_groups = 0;
  if (name != "clEnqueueNDRangeKernel") return;
  unflushed_groups += *reinterpret_cast<size_t*>(w[4]) / *reinterpret_cast<size_t*>(w[5]);
  size_t& most = counts["most groups in a submission"];
  most = std::max(most, unflushed_groups);
}

Word AsAnotherDevice(const std::string& name, const Word (&w)[kWords]) {
  const char* gpu = std::getenv("GPU_NAME");
  if (gpu && name == "clGetDeviceInfo" && uint32_t(w[1]) == kDeviceName) {
    if (w[3]) std::strcpy(reinterpret_cast<char*>(w[3]), gpu);
    if (w[4]) *reinterpret_cast<size_t*>(w[4]) = std::strlen(gpu) + 1;
    return 0;
  }
  if (const char* prefix = std::getenv("SOURCE_PREFIX");
      prefix && name == "clCreateProgramWithSource") {
    const char* texts[] = {prefix, *reinterpret_cast<const char**>(w[2])};
    return Forward(name, {w[0], 2, reinterpret_cast<Word>(texts), 0, w[4]});
  }
  if (name == "clFlush" && std::getenv("SLOW_FLUSH")) {
    Forward("clFinish", w);
    usleep(5000);
  }
  const Word result = Forward(name, w);
  std::lock_guard lock(mutex);
  Count(name, w);
  if (name == "clGetDeviceInfo" && w[3]) Disguise(w[0], w[1], reinterpret_cast<char*>(w[3]));
  return result;
}

// A function that returns a handle has its status at `status_position`; for others that is -1.
Word Call(const std::string& name, int status_position, const Word (&w)[kWords]) {
  if (std::lock_guard lock(mutex); name == doomed_function) {
    if (status_position < 0) return doomed_status;
    *reinterpret_cast<int32_t*>(w[status_position]) = doomed_status;
    return 0;
  }
  // As CUDA's loader does.
  if (char* list = std::getenv("OCL_ICD_FILENAMES"); list && name == "clGetPlatformIDs") {
    list[std::strcspn(list, ":")] = '\0';
  }
  static const bool is_small_gpu = std::getenv("SMALL_GPU");
  return is_small_gpu ? AsSmallGpu(name, w) : AsAnotherDevice(name, w);
}

}  // namespace

// Every call of `function` fails from now on. An empty name mends the driver.
extern "C" void fail(const char* function, int status) {
  std::lock_guard lock(mutex);
  doomed_function = function;
  doomed_status = status;
}

// Returns one of Count's figures, which then starts anew.
extern "C" size_t take_count(const char* name) {
  std::lock_guard lock(mutex);
  return std::exchange(counts[name], 0);
}

#define CREATOR(name, status_position)                                                         \
  extern "C" Word name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, \
                       Word j) {                                                               \
    return Call(#name, status_position, {a, b, c, d, e, f, g, h, i, j});                       \
  }
#define FUNCTION(name) CREATOR(name, -1)

CREATOR(clCreateBuffer, 4)
CREATOR(clCreateCommandQueue, 3)
CREATOR(clCreateContext, 5)
CREATOR(clCreateKernel, 2)
CREATOR(clCreateProgramWithBinary, 6)
CREATOR(clCreateProgramWithSource, 4)
CREATOR(clEnqueueMapBuffer, 9)
FUNCTION(clBuildProgram)
FUNCTION(clEnqueueCopyBuffer)
FUNCTION(clEnqueueFillBuffer)
FUNCTION(clEnqueueMarkerWithWaitList)
FUNCTION(clEnqueueNDRangeKernel)
FUNCTION(clEnqueueReadBuffer)
FUNCTION(clEnqueueUnmapMemObject)
FUNCTION(clEnqueueWriteBuffer)
FUNCTION(clFinish)
FUNCTION(clFlush)
FUNCTION(clGetDeviceIDs)
FUNCTION(clGetDeviceInfo)
FUNCTION(clGetEventInfo)
FUNCTION(clGetEventProfilingInfo)
FUNCTION(clGetKernelWorkGroupInfo)
FUNCTION(clGetPlatformIDs)
FUNCTION(clGetPlatformInfo)
FUNCTION(clGetProgramBuildInfo)
FUNCTION(clGetProgramInfo)
FUNCTION(clReleaseCommandQueue)
FUNCTION(clReleaseContext)
FUNCTION(clReleaseEvent)
FUNCTION(clReleaseKernel)
FUNCTION(clReleaseMemObject)
FUNCTION(clReleaseProgram)
FUNCTION(clSetKernelArg)
FUNCTION(clWaitForEvents)
