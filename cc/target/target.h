// All that the compiler knows of a device and of the user's wishes. It is plain data.

#ifndef TF_OPENCL_CC_TARGET_TARGET_H_
#define TF_OPENCL_CC_TARGET_TARGET_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cc/target/family.h"
#include "cc/target/subgroups.h"

namespace tf_opencl::compiler {

// From Problem::Key to Tiling::Name. A name that is none of the problem's tilings is ignored, so
// no table can make a product go wrong.
using TuningTable = std::map<std::string, std::string>;

struct Target {
  Target(const Family& family, Chip chip);

  bool is_gpu() const { return family->is_gpu(); }
  // The forms for whatever matrix units don't take, the best first.
  std::vector<const Form*> PlainForms() const;
  // The local memory that a matrix form may take for operands of `dtype`; zero if it doesn't work.
  int64_t ProvenLocalBytes(const Form& form, ir::DType dtype) const;
  // Whether that much memory can be spent on speed. It must not be what exhausts the device.
  bool MayStoreExtra(int64_t bytes) const;
  // The same, with work-groups of at most `limit`.
  Target Narrowed(int limit) const;

  const Family* family;
  Chip chip;
  int group_size;       // A power of two.
  int64_t parallelism;  // How many work-items it takes to keep the device busy.

  // What probes, the tuner and the driver's compiler have found.
  std::map<std::pair<const Form*, ir::DType>, int64_t> proven_local_bytes;
  Subgroups subgroups;
  std::shared_ptr<const TuningTable> tuning;
  // The device stands in for a family whose instruction it lacks.
  bool emulates_blocks = false;
  // For kernels that can't have the work-group which they ask for, by Program::Launch::kernel_id.
  std::map<size_t, int> group_limits;

  bool allow_matrix_units = true;
  bool allow_tf32 = false;
  bool allow_timings = true;  // Whether what was measured by a clock may decide anything.
  // The computation is a step of a loop. A launch then counts for more than a program that others
  // could share, and none has a table, which would be uploaded in each step.
  bool is_repeated = false;
  std::optional<bool> winograd, fused_attention;  // By default, wherever they pay.
  // The name of a tiling to give every product or chain that it suits, for the tuner and probes.
  std::string tiling;
};

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_TARGET_TARGET_H_
