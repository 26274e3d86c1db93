// The OpenCL library, opened at run time: its functions, its errors, and owners for its handles.

#ifndef TF_OPENCL_CC_RUNTIME_OPENCL_H_
#define TF_OPENCL_CC_RUNTIME_OPENCL_H_

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

#include <memory>
#include <string>
#include <type_traits>

#include "cc/base/error.h"

// Every function that this project calls.
// clang-format off
#define TF_OPENCL_FUNCTIONS(X) \
  X(BuildProgram) X(CreateBuffer) X(CreateCommandQueue) X(CreateContext) X(CreateKernel) \
  X(CreateProgramWithBinary) X(CreateProgramWithSource) X(EnqueueCopyBuffer) \
  X(EnqueueFillBuffer) X(EnqueueMapBuffer) X(EnqueueMarkerWithWaitList) X(EnqueueNDRangeKernel) \
  X(EnqueueReadBuffer) X(EnqueueUnmapMemObject) X(EnqueueWriteBuffer) X(Finish) X(Flush) \
  X(GetDeviceIDs) X(GetDeviceInfo) X(GetEventInfo) X(GetEventProfilingInfo) \
  X(GetKernelWorkGroupInfo) X(GetPlatformIDs) X(GetPlatformInfo) X(GetProgramBuildInfo) \
  X(GetProgramInfo) X(ReleaseCommandQueue) X(ReleaseContext) X(ReleaseEvent) X(ReleaseKernel) \
  X(ReleaseMemObject) X(ReleaseProgram) X(SetKernelArg) X(WaitForEvents)
// clang-format on

namespace tf_opencl::runtime {

struct OpenCl {
#define TF_OPENCL_DECLARE(name) decltype(&::cl##name) name;
  TF_OPENCL_FUNCTIONS(TF_OPENCL_DECLARE)
#undef TF_OPENCL_DECLARE
};

// Opens the library on first use. Throws kUnavailable, with the remedy, if that fails.
const OpenCl& Cl();

// Whether this process was forked from one that had opened the library. A driver's threads and
// locks don't survive a fork, so the child must not call it.
bool IsForkedChild();

// Such as "clFinish failed with CL_OUT_OF_RESOURCES".
std::string DescribeFailure(cl_int status, const char* function);

[[noreturn]] void ThrowFailure(cl_int status, const char* function);

inline void Check(cl_int status, const char* function) {
  if (status != CL_SUCCESS) ThrowFailure(status, function);
}

struct Releaser {
  void operator()(cl_command_queue queue) const;
  void operator()(cl_context context) const;
  void operator()(cl_event event) const;
  void operator()(cl_kernel kernel) const;
  void operator()(cl_mem memory) const;
  void operator()(cl_program program) const;
};

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser>;

// An event that several parties wait for.
using SharedEvent = std::shared_ptr<std::remove_pointer_t<cl_event>>;

// Calls one of the functions that return a new handle and put their status in a last argument.
template <typename Function, typename... Arguments>
auto Create(const char* name, Function function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  Owned<decltype(function(arguments..., &status))> handle(function(arguments..., &status));
  Check(status, name);
  return handle;
}

// Calls one of the clGet*Info functions for a value of type T, which may be std::string.
template <typename T, typename Function, typename... Arguments>
T Query(const char* name, Function function, Arguments... arguments) {
  T value{};
  if constexpr (std::is_same_v<T, std::string>) {
    size_t size = 0;
    Check(function(arguments..., 0, nullptr, &size), name);
    value.resize(size);
    if (size > 0) Check(function(arguments..., size, value.data(), nullptr), name);
    value.erase(value.find_last_not_of(std::string_view("\0 \n", 3)) + 1);
  } else {
    Check(function(arguments..., sizeof(value), &value, nullptr), name);
  }
  return value;
}

}  // namespace tf_opencl::runtime

// These name the function in the exception that they throw: CL_CALL(Finish, queue).
#define CL_CALL(name, ...) ::tf_opencl::runtime::Check(Cl().name(__VA_ARGS__), "cl" #name)
#define CL_CREATE(name, ...) ::tf_opencl::runtime::Create("cl" #name, Cl().name, __VA_ARGS__)
#define CL_QUERY(type, name, ...) \
  ::tf_opencl::runtime::Query<type>("cl" #name, Cl().name, __VA_ARGS__)

#endif  // TF_OPENCL_CC_RUNTIME_OPENCL_H_
