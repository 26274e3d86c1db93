#include "cc/runtime/testing.h"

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
  EXPECT(visible || (skipped.size() == 1 && Contains(skipped[0], "rusticl")));
  return letters;
}

void CardsComeFirstAndOnce() { EXPECT(Choose(std::nullopt) == "deba"); }

void TheListPicksAndOrders() {
  EXPECT(Choose("") == "" && Choose("-1") == "" && Choose("None") == "");
  EXPECT(Choose("1,-1,0") == "e");
  EXPECT(Choose("all") == "deba" && Choose("GPU") == "deb" && Choose("cpu") == "a");
  EXPECT(Choose("3, 0,0") == "ad");
  EXPECT(Choose("iris,RADEON") == "bde");
  EXPECT(Choose("580") == "d");
  EXPECT(Choose("rusticl") == "c" && Choose("4") == "c");
}

void AMistakeListsTheDevices() {
  for (const char* list : {"5", "-2", "0,geforce", "99999999999999999999999"}) {
    EXPECT(Throws(Code::kInvalidArgument, "3: Xeon", [&] { Choose(list); }));
  }
}

void AnUnusableDeviceIsLeftOutWithItsReason() {
  Driver();
  const Replacement no_compiler(
      &OpenCl::GetDeviceInfo,
      [](cl_device_id device, cl_device_info what, size_t size, void* out, size_t* written) {
        const cl_int status = Driver().GetDeviceInfo(device, what, size, out, written);
        if (what == CL_DEVICE_COMPILER_AVAILABLE) *static_cast<cl_bool*>(out) = CL_FALSE;
        return status;
      });
  std::vector<std::string> skipped;
  EXPECT(FindDevices(skipped).empty() && Contains(StrJoin(skipped, ""), "has no compiler"));
}

}  // namespace
}  // namespace tf_opencl::runtime::testing

int main() {
  using namespace tf_opencl::runtime::testing;
  return RunTests({TEST(CardsComeFirstAndOnce), TEST(TheListPicksAndOrders),
                   TEST(AMistakeListsTheDevices), TEST(AnUnusableDeviceIsLeftOutWithItsReason)});
}
