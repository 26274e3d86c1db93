#include <cstring>

#include "cc/runtime/driver_quirks.h"
#include "cc/runtime/fixtures.h"

namespace tf_opencl::runtime::testing {
namespace {

// A workstation whose Radeon is offered by two drivers. Each device is known by a letter.
std::string Choose(const std::optional<std::string>& visible) {
  static char handles[10];
  std::vector<FoundDevice> devices;
  const auto add = [&](int platform, const char* driver, const char* name, const char* address) {
    DeviceInfo info;
    info.name = name;
    info.vendor = std::string(1, 'a' + devices.size());
    info.platform = driver;
    info.pci_address = address;
    info.is_gpu = *address;
    info.is_cpu = !info.is_gpu;
    info.shares_host_memory = info.is_cpu || info.name == "Iris";
    devices.push_back({reinterpret_cast<cl_platform_id>(handles + platform),
                       reinterpret_cast<cl_device_id>(handles + devices.size()), info});
  };
  add(0, "Portable Computing Language", "Xeon", "");
  add(1, "Intel Graphics", "Iris", "0000:00:02.0");
  add(2, "rusticl", "Radeon RX 580", "0000:01:00.0");
  add(3, "AMD APP", "Radeon RX 580", "0000:01:00.0");
  add(3, "AMD APP", "Radeon VII", "0000:02:00.0");
  std::vector<std::string> skipped;
  std::string letters;
  for (const FoundDevice& device : ChooseDevices(devices, visible, skipped)) {
    letters += device.info.vendor;
  }
  REQUIRE((visible || (skipped.size() == 1 && Contains(skipped[0], "rusticl"))));
  return letters;
}

TEST_CASE("cards come first and once") { REQUIRE(Choose(std::nullopt) == "deba"); }

TEST_CASE("the list picks and orders") {
  REQUIRE((Choose("") == "" && Choose("-1") == "" && Choose("None") == ""));
  REQUIRE(Choose("1,-1,0") == "e");
  REQUIRE((Choose("all") == "deba" && Choose("GPU") == "deb" && Choose("cpu") == "a"));
  REQUIRE(Choose("3, 0,0") == "ad");
  REQUIRE(Choose("iris,RADEON") == "bde");
  REQUIRE(Choose("580") == "d");
  REQUIRE((Choose("rusticl") == "c" && Choose("4") == "c"));
}

TEST_CASE("a mistake lists the devices") {
  for (const char* list : {"5", "-2", "0,geforce", "99999999999999999999999"}) {
    REQUIRE(Throws(Code::kInvalidArgument, "3: Xeon", [&] { Choose(list); }));
  }
}

TEST_CASE("an AMD processor's GPU under Rusticl is known to be integrated") {
  static const char* name;
  static const auto answer = [](const void* value, size_t bytes, void* out, size_t* written) {
    if (out) std::memcpy(out, value, bytes);
    if (written) *written = bytes;
    return CL_SUCCESS;
  };
  Driver();
  const Replacement platform(&OpenCl::GetPlatformInfo, [](cl_platform_id, cl_platform_info, size_t,
                                                          void* out, size_t* written) {
    return answer("rusticl", sizeof "rusticl", out, written);
  });
  const Replacement card(&OpenCl::GetDeviceInfo, [](cl_device_id device, cl_device_info what,
                                                    size_t size, void* out, size_t* written) {
    const cl_device_type gpu = CL_DEVICE_TYPE_GPU;
    const cl_bool no = CL_FALSE;
    if (what == CL_DEVICE_NAME) return answer(name, std::strlen(name) + 1, out, written);
    if (what == CL_DEVICE_TYPE) return answer(&gpu, sizeof gpu, out, written);
    if (what == CL_DEVICE_HOST_UNIFIED_MEMORY) return answer(&no, sizeof no, out, written);
    return Driver().GetDeviceInfo(device, what, size, out, written);
  });
  std::vector<std::string> skipped;
  name = "AMD Radeon 780M (radeonsi, phoenix, LLVM 19.1.7)";
  CHECK(FindDevices(skipped).at(0).info.shares_host_memory);
  name = "AMD Radeon RX 7900 XTX (radeonsi, navi31, LLVM 19.1.7)";
  CHECK(!FindDevices(skipped).at(0).info.shares_host_memory);
}

TEST_CASE("Zink is a GPU unless it runs on Mesa's software device") {
  DeviceInfo info;
  info.name = "zink Vulkan 1.4(NVIDIA H200 (NVIDIA_PROPRIETARY))";
  CHECK(IsDisguisedGpu(info));
  info.name = "zink Vulkan 1.4(llvmpipe (LLVM 19.1.7, 256 bits) (MESA_LLVMPIPE))";
  CHECK(!IsDisguisedGpu(info));
}

TEST_CASE("an unusable device is left out with its reason") {
  Driver();
  const Replacement no_compiler(
      &OpenCl::GetDeviceInfo,
      [](cl_device_id device, cl_device_info what, size_t size, void* out, size_t* written) {
        const cl_int status = Driver().GetDeviceInfo(device, what, size, out, written);
        if (what == CL_DEVICE_COMPILER_AVAILABLE) *static_cast<cl_bool*>(out) = CL_FALSE;
        return status;
      });
  std::vector<std::string> skipped;
  REQUIRE((FindDevices(skipped).empty() && Contains(StrJoin(skipped, ""), "has no compiler")));
}

}  // namespace
}  // namespace tf_opencl::runtime::testing
