#include "cc/runtime/opencl.h"

#include <dlfcn.h>
#include <pthread.h>

#include <cstring>
#include <mutex>

#include "cc/base/settings.h"

namespace tf_opencl::runtime {
namespace {

bool forked_child = false;

void* OpenLibrary() {
  const std::string& chosen = GetSettings().library;
  // Tools such as the `oclgrind` command preload their own functions.
  if (chosen.empty() && dlsym(RTLD_DEFAULT, "clGetPlatformIDs")) return RTLD_DEFAULT;
  void* library = dlopen(chosen.empty() ? "libOpenCL.so.1" : chosen.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library) return library;
  if (!chosen.empty()) Fail(Code::kUnavailable, "TF_OPENCL_LIBRARY can't be opened: ", dlerror());
  Fail(Code::kUnavailable, "There is no OpenCL loader (", dlerror(),
       "). Install one, such as the package ocl-icd-libopencl1 or ocl-icd, and your device's "
       "OpenCL driver.");
}

template <typename Function>
void Bind(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  if (!function) {
    Fail(Code::kUnavailable, "The OpenCL library has no ", name, ". It must offer OpenCL 1.2.");
  }
}

bool IsOclgrind(void* library) {
  Dl_info origin;
  return dladdr(dlsym(library, "clGetPlatformIDs"), &origin) &&
         std::strstr(origin.dli_fname, "liboclgrind");
}

std::mutex one_call_at_a_time;

template <auto entry, typename Result, typename... Arguments>
void Serialize(Result (*&function)(Arguments...)) {
  static const auto original = function;
  function = [](Arguments... arguments) {
    std::lock_guard lock(one_call_at_a_time);
    return original(arguments...);
  };
}

OpenCl Load() {
  void* library = OpenLibrary();
  OpenCl functions;
#define TF_OPENCL_BIND(name) Bind(library, "cl" #name, functions.name);
  TF_OPENCL_FUNCTIONS(TF_OPENCL_BIND)
#undef TF_OPENCL_BIND
  // The simulator crashes if two threads call it at once.
  if (IsOclgrind(library)) {
#define TF_OPENCL_SERIALIZE(name) Serialize<&OpenCl::name>(functions.name);
    TF_OPENCL_FUNCTIONS(TF_OPENCL_SERIALIZE)
#undef TF_OPENCL_SERIALIZE
  }
  pthread_atfork(nullptr, nullptr, [] { forked_child = true; });
  return functions;
}

std::string StatusName(cl_int status) {
#define TF_OPENCL_STATUS(name) \
  if (status == name) return #name
  TF_OPENCL_STATUS(CL_DEVICE_NOT_FOUND);
  TF_OPENCL_STATUS(CL_DEVICE_NOT_AVAILABLE);
  TF_OPENCL_STATUS(CL_COMPILER_NOT_AVAILABLE);
  TF_OPENCL_STATUS(CL_MEM_OBJECT_ALLOCATION_FAILURE);
  TF_OPENCL_STATUS(CL_OUT_OF_RESOURCES);
  TF_OPENCL_STATUS(CL_OUT_OF_HOST_MEMORY);
  TF_OPENCL_STATUS(CL_PROFILING_INFO_NOT_AVAILABLE);
  TF_OPENCL_STATUS(CL_MEM_COPY_OVERLAP);
  TF_OPENCL_STATUS(CL_BUILD_PROGRAM_FAILURE);
  TF_OPENCL_STATUS(CL_MAP_FAILURE);
  TF_OPENCL_STATUS(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  TF_OPENCL_STATUS(CL_INVALID_VALUE);
  TF_OPENCL_STATUS(CL_INVALID_DEVICE);
  TF_OPENCL_STATUS(CL_INVALID_CONTEXT);
  TF_OPENCL_STATUS(CL_INVALID_COMMAND_QUEUE);
  TF_OPENCL_STATUS(CL_INVALID_MEM_OBJECT);
  TF_OPENCL_STATUS(CL_INVALID_BINARY);
  TF_OPENCL_STATUS(CL_INVALID_BUILD_OPTIONS);
  TF_OPENCL_STATUS(CL_INVALID_PROGRAM_EXECUTABLE);
  TF_OPENCL_STATUS(CL_INVALID_KERNEL_NAME);
  TF_OPENCL_STATUS(CL_INVALID_ARG_INDEX);
  TF_OPENCL_STATUS(CL_INVALID_ARG_VALUE);
  TF_OPENCL_STATUS(CL_INVALID_ARG_SIZE);
  TF_OPENCL_STATUS(CL_INVALID_KERNEL_ARGS);
  TF_OPENCL_STATUS(CL_INVALID_WORK_GROUP_SIZE);
  TF_OPENCL_STATUS(CL_INVALID_WORK_ITEM_SIZE);
  TF_OPENCL_STATUS(CL_INVALID_OPERATION);
  TF_OPENCL_STATUS(CL_INVALID_BUFFER_SIZE);
  TF_OPENCL_STATUS(CL_INVALID_GLOBAL_WORK_SIZE);
#undef TF_OPENCL_STATUS
  return StrCat("status ", status);
}

// A failure to release leaves nothing to be done, and destructors must not throw.
template <typename Function, typename Handle>
void Release(Function function, Handle handle) {
  if (!forked_child) function(handle);
}

}  // namespace

const OpenCl& Cl() {
  static OpenCl functions = Load();  // Tests replace entries, to play a faulty driver.
  return functions;
}

bool IsForkedChild() { return forked_child; }

std::string DescribeFailure(cl_int status, const char* function) {
  return StrCat(function, " failed with ", StatusName(status));
}

void ThrowFailure(cl_int status, const char* function) {
  const bool out_of_memory =
      status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
  Fail(out_of_memory ? Code::kResourceExhausted : Code::kInternal,
       DescribeFailure(status, function));
}

void Releaser::operator()(cl_command_queue queue) const {
  Release(Cl().ReleaseCommandQueue, queue);
}
void Releaser::operator()(cl_context context) const { Release(Cl().ReleaseContext, context); }
void Releaser::operator()(cl_event event) const { Release(Cl().ReleaseEvent, event); }
void Releaser::operator()(cl_kernel kernel) const { Release(Cl().ReleaseKernel, kernel); }
void Releaser::operator()(cl_mem memory) const { Release(Cl().ReleaseMemObject, memory); }
void Releaser::operator()(cl_program program) const { Release(Cl().ReleaseProgram, program); }

}  // namespace tf_opencl::runtime
