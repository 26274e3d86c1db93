#include "cc/compiler/target.h"

#include "cc/base/settings.h"

namespace tf_opencl::compiler {

Target TargetFor(runtime::Device& device, bool allow_tf32) {
  const runtime::DeviceInfo& info = device.info();
  const DeviceClass reported = info.is_cpu ? DeviceClass::kCpu : DeviceClass::kGpu;
  const bool is_gpu = GetSettings().device_class.value_or(reported) == DeviceClass::kGpu;
  int group_size = is_gpu ? 256 : 64;
  while (group_size > 1 && group_size > info.max_work_group_size) group_size /= 2;
  const int64_t parallelism = int64_t{info.compute_units} * group_size * (is_gpu ? 4 : 1);
  return {&device, is_gpu, group_size, parallelism, allow_tf32};
}

}  // namespace tf_opencl::compiler
