// The TF_OPENCL_* environment variables that C++ reads.

#ifndef TF_OPENCL_CC_BASE_SETTINGS_H_
#define TF_OPENCL_CC_BASE_SETTINGS_H_

#include <cstdint>
#include <optional>
#include <string>

namespace tf_opencl {

enum class DeviceClass { kGpu, kCpu };

struct Settings {
  bool fusion = true;     // TF_OPENCL_FUSION
  bool checks = false;    // TF_OPENCL_CHECKS
  bool portable = false;  // TF_OPENCL_PORTABLE
  std::string dump_dir;   // TF_OPENCL_DUMP; empty for none.
  // TF_OPENCL_FUSED_ATTENTION and TF_OPENCL_WINOGRAD; by default, wherever they pay.
  std::optional<bool> fused_attention, winograd;
  // TF_OPENCL_DEVICE_CLASS: generate kernels as for this kind of device, whatever the driver says.
  std::optional<DeviceClass> device_class;
  std::string target;   // TF_OPENCL_TARGET, as it was typed; empty for the device's own family.
  std::string library;  // TF_OPENCL_LIBRARY; empty for the system's loader.
  std::optional<std::string> visible_devices;  // TF_OPENCL_VISIBLE_DEVICES
  std::optional<int64_t> memory_limit;         // TF_OPENCL_MEMORY_LIMIT, in bytes.
  std::optional<int> build_processes;          // TF_OPENCL_BUILD_PROCESSES
  // TF_OPENCL_CACHE_DIR, else a folder in the user's cache; empty if the user has no home.
  std::string cache_dir;
};

// Throws, naming the variable and its valid values, if one is mistyped, and naming the valid
// variables if its name is.
Settings ReadSettings();
// Reads the environment once, on first use.
const Settings& GetSettings();

}  // namespace tf_opencl

#endif  // TF_OPENCL_CC_BASE_SETTINGS_H_
