// Which of a plain form's tilings a family's cores have room for.

#ifndef TF_OPENCL_CC_SCHEDULE_OCCUPANCY_H_
#define TF_OPENCL_CC_SCHEDULE_OCCUPANCY_H_

#include <algorithm>
#include <cstdint>
#include <vector>

#include "cc/target/forms.h"

namespace tf_opencl::compiler {

struct Appetite {
  int registers;  // An estimate, for each work-item.
  int group_size;
  int64_t local_bytes;
};

// Whether a core's local memory lets enough work-items be resident.
inline bool KeepsEnoughResident(const Family& family, int group_size, int64_t local_bytes) {
  const int64_t groups = local_bytes ? family.core_local_memory / local_bytes : INT32_MAX;
  return groups * group_size >= family.least_resident;
}

// The first of the tilings that won't spill, and whose local memory lets enough work-items be
// resident. Failing that, the one with the fewest registers. There must be one at least.
template <typename Tiling, typename AppetiteOf>
const Tiling& FirstThatFits(const std::vector<Tiling>& tilings, const Family& family,
                            const AppetiteOf& appetite_of) {
  for (const Tiling& tiling : tilings) {
    const auto [registers, group_size, local_bytes] = appetite_of(tiling);
    if (registers <= RegistersOf(*tiling.form, family) &&
        KeepsEnoughResident(family, group_size, local_bytes))
      return tiling;
  }
  return *std::min_element(tilings.begin(), tilings.end(), [&](const Tiling& a, const Tiling& b) {
    return appetite_of(a).registers < appetite_of(b).registers;
  });
}

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_SCHEDULE_OCCUPANCY_H_
