// A workaround for PoCL 3, which parses the declarations of all of OpenCL C's built-in functions,
// a megabyte of them, for every program. That is most of what a small kernel costs to compile. A
// program can switch that header off and declare the few functions that it uses.

#ifndef TF_OPENCL_CC_RUNTIME_BUILTIN_DECLARATIONS_H_
#define TF_OPENCL_CC_RUNTIME_BUILTIN_DECLARATIONS_H_

#include <optional>
#include <string>
#include <string_view>

#include "cc/runtime/device_info.h"

namespace tf_opencl::runtime {

// Defines the header's include guard.
inline constexpr char kWithoutBuiltinsOption[] = "-D_OPENCL_H_";

// Every overload of each built-in function that `source` names. Nothing if the device needs no
// such help, or if the source uses a function that is left to the driver's header. A name that the
// preprocessor pastes together may be missed, and then the build fails.
std::optional<std::string> DeclareBuiltins(std::string_view source, const DeviceInfo& device);

}  // namespace tf_opencl::runtime

#endif  // TF_OPENCL_CC_RUNTIME_BUILTIN_DECLARATIONS_H_
