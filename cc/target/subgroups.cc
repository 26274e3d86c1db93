#include "cc/target/subgroups.h"

#include <algorithm>

namespace tf_opencl::compiler {

const std::vector<SubgroupDialect>& SubgroupDialects() {
  static const auto& dialects = *new std::vector<SubgroupDialect>{
      {"vendor/nvidia_subgroups",
       "cl_nv_device_attribute_query",
       32,
       {"hopper", "ampere"},
       // An edit must find its text, so the first leaves that of the second in a comment.
       {{".reqntid", ".minnctapersm 1 // ld.global.\n.reqntid"}, {"ld.global.", "ld.global.cs."}},
       /*has_free_broadcasts=*/false,
       "vendor/nvidia_integers"},
      {"vendor/amd_subgroups",
       "cl_amd_device_attribute_query",
       64,
       {"gcn", "vega20", "cdna1", "cdna2", "cdna3", "rdna1", "rdna2", "rdna3", "rdna4"}},
      {"vendor/intel_subgroups",
       "cl_intel_required_subgroup_size",
       64,
       {"gen9", "xe-lp", "xe-lpg", "xe-hpg", "xe2"},
       /*stream_edits=*/{},
       /*has_free_broadcasts=*/true},
      // Here a driver picks the size anew for each kernel, so a probe can't vouch for a large one.
      {"vendor/khronos_subgroups", "cl_khr_subgroup_shuffle", 16, {"mali"}},
  };
  return dialects;
}

Subgroups NominalSubgroups(std::string_view family, int lanes) {
  for (const SubgroupDialect& dialect : SubgroupDialects()) {
    if (std::count(dialect.families.begin(), dialect.families.end(), family))
      return {&dialect, std::min(lanes, dialect.largest_size), !dialect.stream_edits.empty()};
  }
  return {};
}

}  // namespace tf_opencl::compiler
