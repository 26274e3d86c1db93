#include "cc/base/settings.h"

#include <cstdlib>

#include "cc/base/error.h"

namespace tf_opencl {
namespace {

std::string Text(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

bool Switch(const char* name, bool fallback) {
  const std::string value = Text(name);
  if (value.empty()) return fallback;
  Require(value == "0" || value == "1", name, " is '", value, "', but it must be 0 or 1");
  return value == "1";
}

std::optional<DeviceClass> Class(const char* name) {
  const std::string value = Text(name);
  if (value.empty()) return std::nullopt;
  Require(value == "gpu" || value == "cpu", name, " is '", value, "', but it must be gpu or cpu");
  return value == "gpu" ? DeviceClass::kGpu : DeviceClass::kCpu;
}

Settings ReadSettings() {
  Settings settings;
  settings.fusion = Switch("TF_OPENCL_FUSION", true);
  settings.checks = Switch("TF_OPENCL_CHECKS", false);
  settings.portable = Switch("TF_OPENCL_PORTABLE", false);
  settings.dump_dir = Text("TF_OPENCL_DUMP");
  settings.device_class = Class("TF_OPENCL_DEVICE_CLASS");
  return settings;
}

}  // namespace

const Settings& GetSettings() {
  static const Settings settings = ReadSettings();
  return settings;
}

}  // namespace tf_opencl
