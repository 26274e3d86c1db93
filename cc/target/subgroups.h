// The ways in which neighbouring work-items can exchange registers.

#ifndef TF_OPENCL_CC_TARGET_SUBGROUPS_H_
#define TF_OPENCL_CC_TARGET_SUBGROUPS_H_

#include <string_view>
#include <vector>

#include "cc/base/program_source.h"

namespace tf_opencl::compiler {

// One kind of driver's way to write what kernels/subgroups.cl asks for.
struct SubgroupDialect {
  std::string_view file;       // In kernels/.
  std::string_view extension;  // It is tried only on a driver that lists this.
  int largest_size;
  std::vector<std::string_view> families;  // Whose example chips get it.
  // For a stream's binary. They make the driver spend registers on loads in flight, and not save
  // them for more work-groups; and they make what was loaded the first to leave the caches.
  std::vector<BinaryEdit> stream_edits = {};
  // A multiply takes a factor from a fixed lane at no cost. The file then defines broadcast_word.
  bool has_free_broadcasts = false;
  // A file that replaces some of the prelude's functions, and that builds wherever `file` does.
  std::string_view integers = {};
};

// The best first.
const std::vector<SubgroupDialect>& SubgroupDialects();

// A subgroup is `size` work-items whose local ids start at a multiple of that. The hardware's may
// be larger.
struct Subgroups {
  const SubgroupDialect* dialect = nullptr;
  int size = 1;
  bool takes_edits = false;  // The dialect's `stream_edits` work.
};

// What the family's own driver should offer, if a probe agrees.
Subgroups NominalSubgroups(std::string_view family, int lanes);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_TARGET_SUBGROUPS_H_
