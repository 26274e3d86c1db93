// What a device reports about itself.

#ifndef TF_OPENCL_CC_RUNTIME_DEVICE_INFO_H_
#define TF_OPENCL_CC_RUNTIME_DEVICE_INFO_H_

#include <cstdint>
#include <string>

namespace tf_opencl::runtime {

struct DeviceInfo {
  bool is_integrated() const { return is_gpu && shares_host_memory; }

  std::string name;
  std::string vendor;
  std::string platform;
  std::string driver_version;
  std::string opencl_version;
  std::string extensions;   // Separated by spaces.
  std::string pci_address;  // Such as 0000:01:00.0; empty if the driver doesn't tell.
  bool is_gpu = false;
  bool is_cpu = false;
  bool shares_host_memory = false;
  int compute_units = 0;
  int64_t global_memory = 0;   // Bytes, as are the next three.
  int64_t max_allocation = 0;  // For one buffer.
  int64_t local_memory = 0;
  int64_t max_parameter_size = 0;
  int max_work_group_size = 0;
  int float_vector_width = 0;  // Native.
  bool has_fp16 = false;
  bool has_fp64 = false;
  bool has_subgroups = false;
  bool has_exact_division = false;  // Can round float division and square roots correctly.
  bool has_denormals = false;       // Of float.
};

}  // namespace tf_opencl::runtime

#endif  // TF_OPENCL_CC_RUNTIME_DEVICE_INFO_H_
