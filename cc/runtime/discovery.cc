#include "cc/runtime/discovery.h"

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "cc/runtime/driver_quirks.h"

namespace tf_opencl::runtime {
namespace {

// From extensions, whose headers not every system has.
constexpr cl_int kPlatformNotFound = -1001;
constexpr cl_device_info kPciBusInfoKhr = 0x410F;
constexpr cl_device_info kPciBusIdNv = 0x4008;
constexpr cl_device_info kPciSlotIdNv = 0x4009;
constexpr cl_device_info kPciDomainIdNv = 0x400A;
constexpr cl_device_info kTopologyAmd = 0x4037;

// The widest load that kernels take to be aligned.
constexpr cl_uint kVectorBits = 128;

template <typename T>
T Get(cl_device_id device, cl_device_info what) {
  return CL_QUERY(T, GetDeviceInfo, device, what);
}

bool HasExtension(const DeviceInfo& info, const char* name) {
  return StrCat(" ", info.extensions, " ").find(StrCat(" ", name, " ")) != std::string::npos;
}

std::string PciAddress(cl_device_id device, const DeviceInfo& info) {
  const auto ask = [&](const char* extension, cl_device_info what, auto& value) {
    return HasExtension(info, extension) &&
           Cl().GetDeviceInfo(device, what, sizeof(value), &value, nullptr) == CL_SUCCESS;
  };
  struct {
    cl_uint domain, bus, device, function;
  } pci = {};
  struct {
    cl_uint type;
    cl_uchar unused[17], bus, device, function;
  } amd = {};
  constexpr char kNvidia[] = "cl_nv_device_attribute_query";
  cl_uint slot = 0;
  if (!ask("cl_khr_pci_bus_info", kPciBusInfoKhr, pci)) {
    if (ask("cl_amd_device_attribute_query", kTopologyAmd, amd)) {
      pci = {0, amd.bus, amd.device, amd.function};
    } else if (ask(kNvidia, kPciBusIdNv, pci.bus) && ask(kNvidia, kPciSlotIdNv, slot)) {
      ask(kNvidia, kPciDomainIdNv, pci.domain);
      pci.device = slot >> 3;
      pci.function = slot & 7;
    } else {
      return "";
    }
  }
  char text[40];
  std::snprintf(text, sizeof(text), "%04x:%02x:%02x.%x", pci.domain, pci.bus, pci.device,
                pci.function);
  return text;
}

// Launches have one dimension, which may be limited further than the work-group is.
int LargestWorkGroup(cl_device_id device) {
  std::vector<size_t> sizes(Get<cl_uint>(device, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS));
  CL_CALL(GetDeviceInfo, device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizes.size() * sizeof(size_t),
          sizes.data(), nullptr);
  return std::min(sizes.at(0), Get<size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE));
}

DeviceInfo Describe(cl_device_id device, const std::string& platform) {
  DeviceInfo info;
  info.name = Get<std::string>(device, CL_DEVICE_NAME);
  info.vendor = Get<std::string>(device, CL_DEVICE_VENDOR);
  info.platform = platform;
  info.driver_version = Get<std::string>(device, CL_DRIVER_VERSION);
  info.opencl_version = Get<std::string>(device, CL_DEVICE_VERSION);
  info.extensions = Get<std::string>(device, CL_DEVICE_EXTENSIONS);
  info.pci_address = PciAddress(device, info);
  const auto type = Get<cl_device_type>(device, CL_DEVICE_TYPE);
  info.is_gpu = (type & CL_DEVICE_TYPE_GPU) || IsDisguisedGpu(info);
  info.is_cpu = !info.is_gpu && (type & CL_DEVICE_TYPE_CPU);
  info.shares_host_memory =
      info.is_cpu || IsDisguisedApu(info) || Get<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY);
  info.compute_units = Get<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS);
  info.global_memory = Get<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);
  info.max_allocation = Get<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  info.local_memory = Get<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE);
  info.max_parameter_size = Get<size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE);
  info.max_work_group_size = LargestWorkGroup(device);
  info.float_vector_width = Get<cl_uint>(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);
  info.has_fp16 = HasExtension(info, "cl_khr_fp16");
  info.has_fp64 = HasExtension(info, "cl_khr_fp64");
  info.has_subgroups =
      HasExtension(info, "cl_khr_subgroups") || HasExtension(info, "cl_intel_subgroups");
  const auto floats = Get<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG);
  info.has_exact_division = floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  info.has_denormals = floats & CL_FP_DENORM;
  return info;
}

// Null if the device is usable.
const char* Shortcoming(cl_device_id device, const DeviceInfo& info) {
  if (!Get<cl_bool>(device, CL_DEVICE_AVAILABLE)) return "it is not available";
  if (!Get<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE)) return "its driver has no compiler";
  int major = 0, minor = 0;
  std::sscanf(info.opencl_version.c_str(), "OpenCL %d.%d", &major, &minor);
  if (std::pair(major, minor) < std::pair(1, 2)) return "its driver is older than OpenCL 1.2";
  if (!Get<cl_bool>(device, CL_DEVICE_ENDIAN_LITTLE)) return "it is big-endian";
  if (Get<cl_uint>(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) < kVectorBits) {
    return "its buffers are not aligned for vectors of 16 bytes";
  }
  if (Get<std::string>(device, CL_DEVICE_PROFILE) != "FULL_PROFILE" &&
      !HasExtension(info, "cles_khr_int64")) {
    return "it has no 64-bit integers";
  }
  return nullptr;
}

// Calls clGetPlatformIDs or clGetDeviceIDs, for which `none` means an empty list.
template <typename Id, typename Function, typename... Arguments>
std::vector<Id> List(const char* name, cl_int none, Function function, Arguments... arguments) {
  cl_uint count = 0;
  const cl_int status = function(arguments..., 0, nullptr, &count);
  if (status == none) return {};
  Check(status, name);
  std::vector<Id> ids(count);
  if (count > 0) Check(function(arguments..., count, ids.data(), nullptr), name);
  return ids;
}

// Some of Khronos's loaders, CUDA's among them, end each name in OCL_ICD_FILENAMES where it lies.
// Child processes would inherit only the first driver.
std::vector<cl_platform_id> Platforms() {
  char* const drivers = std::getenv("OCL_ICD_FILENAMES");
  const std::string whole = drivers ? drivers : "";
  const auto platforms =
      List<cl_platform_id>("clGetPlatformIDs", kPlatformNotFound, Cl().GetPlatformIDs);
  if (drivers && drivers == std::getenv("OCL_ICD_FILENAMES")) whole.copy(drivers, whole.size());
  return platforms;
}

std::string Title(const DeviceInfo& info) { return StrCat(info.name, " (", info.platform, ")"); }

// Separate cards come first, then integrated GPUs, accelerators and CPUs. Among GPUs, a maker's
// own driver comes before those that serve many makes, which as a rule offer less.
std::pair<int, bool> Rank(const DeviceInfo& info) {
  if (!info.is_gpu) return {info.is_cpu ? 3 : 2, false};
  const bool generic = info.platform == "rusticl" || info.platform == "Clover" ||
                       info.platform == "Portable Computing Language" || info.platform == "clvk";
  return {info.shares_host_memory, generic};
}

// Partitions of one card, which share an address under one driver, count as different.
bool HasCard(const std::vector<FoundDevice>& devices, const FoundDevice& wanted) {
  return std::any_of(devices.begin(), devices.end(), [&](const FoundDevice& device) {
    return device.id == wanted.id ||
           (device.platform != wanted.platform && !device.info.pci_address.empty() &&
            device.info.pci_address == wanted.info.pci_address);
  });
}

std::vector<std::string> Entries(const std::string& list) {
  std::vector<std::string> entries;
  for (size_t start = 0; start < list.size();) {
    const size_t end = std::min(list.find(',', start), list.size());
    const std::string entry = Trimmed(list.substr(start, end - start));
    if (!entry.empty()) entries.push_back(entry);
    start = end + 1;
  }
  return entries;
}

bool IsNamed(const DeviceInfo& info, size_t position, const std::string& entry) {
  // Longer numbers are parts of names, such as 580 or 3090.
  if (entry.size() <= 2 && entry.find_first_not_of("0123456789") == entry.npos)
    return std::stoul(entry) == position;
  const std::string word = Lowercase(entry);
  return word == "all" || (word == "gpu" && info.is_gpu) || (word == "cpu" && info.is_cpu) ||
         Lowercase(Title(info)).find(word) != std::string::npos;
}

std::vector<FoundDevice> Pick(const std::vector<FoundDevice>& devices, const std::string& list) {
  std::vector<FoundDevice> picked;
  for (const std::string& entry : Entries(list)) {
    // As in CUDA_VISIBLE_DEVICES, this ends the list.
    if (entry == "-1" || Lowercase(entry) == "none") break;
    bool matched = false;
    std::string choices;
    for (size_t i = 0; i < devices.size(); ++i) {
      StrAppend(choices, "\n  ", i, ": ", Title(devices[i].info));
      if (!IsNamed(devices[i].info, i, entry)) continue;
      matched = true;
      if (!HasCard(picked, devices[i])) picked.push_back(devices[i]);
    }
    Require(matched, "TF_OPENCL_VISIBLE_DEVICES has '", entry,
            "', which is neither the number of a device nor a part of its name. The devices are:",
            devices.empty() ? " none" : choices);
  }
  return picked;
}

}  // namespace

std::vector<FoundDevice> FindDevices(std::vector<std::string>& skipped) {
  // One broken driver or device must not hide the others.
  const auto attempt = [&](const std::string& subject, const auto& body) {
    try {
      body();
    } catch (const Error& error) {
      skipped.push_back(StrCat(subject, " is left out: ", error.what()));
    }
  };
  std::vector<FoundDevice> found;
  for (cl_platform_id platform : Platforms()) {
    attempt("A platform", [&] {
      const auto name = CL_QUERY(std::string, GetPlatformInfo, platform, CL_PLATFORM_NAME);
      for (cl_device_id id : List<cl_device_id>("clGetDeviceIDs", CL_DEVICE_NOT_FOUND,
                                                Cl().GetDeviceIDs, platform, CL_DEVICE_TYPE_ALL)) {
        attempt("A device of " + name, [&] {
          const DeviceInfo info = Describe(id, name);
          if (const char* shortcoming = Shortcoming(id, info)) {
            skipped.push_back(StrCat(Title(info), " is left out: ", shortcoming));
          } else {
            found.push_back({platform, id, info});
          }
        });
      }
    });
  }
  return found;
}

std::vector<FoundDevice> ChooseDevices(std::vector<FoundDevice> devices,
                                       const std::optional<std::string>& visible,
                                       std::vector<std::string>& skipped) {
  std::stable_sort(devices.begin(), devices.end(), [](const FoundDevice& a, const FoundDevice& b) {
    return Rank(a.info) < Rank(b.info);
  });
  std::vector<FoundDevice> cards, duplicates;
  for (const FoundDevice& device : devices) {
    (HasCard(cards, device) ? duplicates : cards).push_back(device);
  }
  if (visible) {
    cards.insert(cards.end(), duplicates.begin(), duplicates.end());
    return Pick(cards, *visible);
  }
  for (const FoundDevice& device : duplicates) {
    skipped.push_back(Title(device.info) + " is left out: another driver offers the same card");
  }
  return cards;
}

}  // namespace tf_opencl::runtime
