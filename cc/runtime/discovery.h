// Finding the devices of all platforms, and choosing among them.

#ifndef TF_OPENCL_CC_RUNTIME_DISCOVERY_H_
#define TF_OPENCL_CC_RUNTIME_DISCOVERY_H_

#include <optional>
#include <string>
#include <vector>

#include "cc/runtime/device_info.h"
#include "cc/runtime/opencl.h"

namespace tf_opencl::runtime {

struct FoundDevice {
  cl_platform_id platform = nullptr;
  cl_device_id id = nullptr;
  DeviceInfo info;
};

// The usable devices, in the loader's order. Appends a sentence to `skipped` for each other one.
std::vector<FoundDevice> FindDevices(std::vector<std::string>& skipped);

// Puts GPUs first and keeps one driver for each card. `visible` is a list, separated by commas,
// that picks and orders devices by their position in that result or by a part of their name or
// their platform's. Throws if an entry picks nothing.
std::vector<FoundDevice> ChooseDevices(std::vector<FoundDevice> devices,
                                       const std::optional<std::string>& visible,
                                       std::vector<std::string>& skipped);

}  // namespace tf_opencl::runtime

#endif  // TF_OPENCL_CC_RUNTIME_DISCOVERY_H_
