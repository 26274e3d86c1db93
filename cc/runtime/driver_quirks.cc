#include "cc/runtime/driver_quirks.h"

#include <algorithm>
#include <string>

#include "cc/base/strings.h"

namespace tf_opencl::runtime {

// Where a machine has no /dev/dri, Zink is reached as Mesa's software device, and is reported so.
bool IsDisguisedGpu(const DeviceInfo& device) {
  return StartsWith(device.name, "zink") && device.name.find("llvmpipe") == device.name.npos;
}

// Under Rusticl only the chip's name tells, as in "AMD Radeon 780M (radeonsi, phoenix, LLVM 19)".
bool IsDisguisedApu(const DeviceInfo& device) {
  constexpr const char* kChips[] = {"kabini",  "kaveri",  "carrizo",   "stoney",  "raven",
                                    "renoir",  "vangogh", "rembrandt", "raphael", "phoenix",
                                    "gfx1036", "gfx1103", "gfx115"};
  const std::string name = Lowercase(device.name);
  return device.platform == "rusticl" &&
         std::any_of(std::begin(kChips), std::end(kChips),
                     [&](const char* chip) { return name.find(chip) != name.npos; });
}

// AMD's drivers treat an APU's memory as a card's. They map a copy of it, and a buffer that is made
// for the host is slower for kernels.
bool MapsInPlace(const DeviceInfo& device) {
  return device.is_integrated() && !IsDisguisedApu(device) && !StartsWith(device.platform, "AMD");
}

}  // namespace tf_opencl::runtime
