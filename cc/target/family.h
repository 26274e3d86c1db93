// What is known of each family of chips, beyond what their drivers report.

#ifndef TF_OPENCL_CC_TARGET_FAMILY_H_
#define TF_OPENCL_CC_TARGET_FAMILY_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cc/target/form.h"

namespace tf_opencl::compiler {

// What a driver reports of one chip.
struct Chip {
  std::string name;
  int cores;              // Each has local memory of its own, and runs whole work-groups.
  int64_t global_memory;  // Bytes, as are the next three.
  int64_t max_allocation;
  int64_t local_memory;
  int64_t max_parameter_size;
  int max_group_size;
  int vector_width;  // Of floats.
  bool has_fp64;
  bool has_exact_division;
  bool cuts_loops_short = false;  // One work-item can't be trusted with a long loop.
  bool has_denormals = true;
};

// The defaults are an H200's.
struct Costs {
  // In multiplications: storing and reloading a float32, and a launch on each core. The first is 45
  // on an H200, and by their data sheets about twice that on desktop cards.
  double storage = 96;
  double launch = 2e6 / 3;
  // Below this many multiplications, a launch takes longer than matrix units save.
  double least_matrix_work = 1 << 22;
  // A copy of an operand costs a launch, and as much for each element as 400 uses of it.
  double least_copied_work = 1 << 30;
  int64_t least_copied_uses = 512, least_copied_pixels = 1 << 16;
  // For the gradients of a convolution's windows: storing one, in multiplications, and how many may
  // be stored. The other way wastes the columns that a tile has beyond the channels.
  double folded_storage = 64, most_folded = 1 << 28;
  int64_t tile_columns = 32;
  // A launch, in a work-item's steps through a reduction.
  int64_t launch_steps = 32;
  // A core's nanoseconds for an instruction of an epilogue, and for a byte that it moves.
  double epilogue_instruction = 0.005, epilogue_byte = 0.035;
  // How many times as long a core's matrix units take as their form's pace says.
  double matrix_slowdown = 1;
};

// How much the family's slowest chips can be given at once. The speeds are what one core keeps up
// in a nanosecond, at the least. Setting them too low costs little: it only cuts launches finer.
struct Stamina {
  double multiplications = 16;
  double bytes = 1;
  double seconds = 0.25;  // Panfrost resets the GPU after 0.5 s, other drivers after 2 s or more.
};

struct Family {
  bool is_gpu() const { return lanes > 1; }

  std::string_view name;
  // An extended regular expression that finds its chips, in any case, in "PLATFORM: DEVICE".
  const char* pattern;
  // Stands for the family where none of its chips is present.
  Chip example;
  // The work-items that run in lockstep, and so should touch neighbouring addresses. It is 1 on a
  // CPU, where each does best with a long stretch of its own.
  int lanes;
  int registers;  // Of 32 bits, that a work-item can have without spilling or crowding out others.
  int core_registers;
  int64_t core_local_memory;  // That work-groups can take, whatever the driver reports.
  int units_per_core;         // Of those that the driver reports as compute units.
  int least_resident;         // The work-items that a core needs at once to hide its waiting.
  // The best first, in both. The last plain one is the portable form.
  std::vector<const Form*> plain_forms, matrix_forms = {};
  int group_size = 256;  // For kernels that have no reason for another.
  int busy_groups = 4;   // How many of those keep a core busy.
  Costs costs = {};
  Stamina stamina = {};
  // Whether the driver spends time on each buffer that a launch is given, even a repeated one.
  bool pays_for_buffers = false;
  // Whether a chip that has denormal floats computes with them at full speed.
  bool has_quick_denormals = false;
  // What the driver takes for itself out of the local memory that it reports.
  int64_t kept_local_memory = 0;
};

const std::vector<Family>& Families();
// Throws, with `setting` and the list of names, if there is none of that name in any case.
const Family& FamilyNamed(std::string_view name, std::string_view setting = "the target");
// `generic` for a GPU that no pattern finds.
const Family& FamilyOfGpu(std::string_view platform, std::string_view device);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_TARGET_FAMILY_H_
