#include "cc/ops/linalg/routines.h"

#include <algorithm>

namespace tf_opencl::ops {

Routine ScalarRoutine(const std::string& file, const std::string& entry, DType dtype,
                      const Macros& macros) {
  const std::string real = StorageTypeName(RealType(dtype));
  Routine routine;
  routine.file = file;
  routine.entry = entry;
  routine.defines = {{"T", StorageTypeName(dtype)},
                     {"REAL", real},
                     {"REAL2", real + "2"},
                     {"IS_COMPLEX", IsComplex(dtype) ? "1" : "0"},
                     {"IS_DOUBLE", NeedsFp64(dtype) ? "1" : "0"}};
  for (const auto& [name, value] : macros) routine.defines[name] = std::to_string(value);
  return routine;
}

void Cooperate(Routine& routine, int64_t lanes, int bytes_per_group, int bytes_per_lane) {
  routine.cooperative = true;
  routine.lanes = lanes;
  routine.scratch_per_group = bytes_per_group;
  routine.scratch_per_lane = bytes_per_lane;
}

void CooperateOnSums(Routine& routine, int64_t lanes, int count, DType dtype, int more_bytes) {
  const int bytes = count * SizeOf(dtype), adders = lanes > 32 ? 16 : 1;
  Cooperate(routine, lanes, (2 * adders + 1) * bytes + more_bytes, bytes);
}

Routine Step(Routine routine, int64_t items, const Dims& more) {
  routine.items = items;
  routine.sizes = JoinDims({routine.sizes, more});
  return routine;
}

int64_t PowerOfTwoWithin(int64_t n, int64_t least, int64_t most) {
  return std::clamp(NextPowerOfTwo(n), least, most);
}

}  // namespace tf_opencl::ops
