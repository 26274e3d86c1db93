// A form is one way to write the multiply of products and chains, with all that the compiler needs
// to know of it.

#ifndef TF_OPENCL_CC_TARGET_FORM_H_
#define TF_OPENCL_CC_TARGET_FORM_H_

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cc/base/program_source.h"
#include "cc/ir/dtype.h"

namespace tf_opencl::compiler {

// kernels/product/tile.cl explains the sizes.
struct TileShape {
  int tile_m, tile_n, tile_k;
  int subtile_m, subtile_n;
  int stages;
  int resident;  // How many work-groups should fit on a core at once.
};

// What one core takes, in nanoseconds. On matrix units, a pair of halves counts as one element.
struct Pace {
  double multiply;  // For each multiply-add.
  double feed;      // For each value that goes from local memory to a register.
  double load;      // For each element of a tile that comes in a full vector.
  double latency;   // For a step's loads to arrive.
  double alone;     // The fraction of its own work that a work-group can't overlap with that.
  double start;     // For a work-group to start and to end.
  double store;     // For each sum.
  double launch;    // For the kernel that adds the parts of k,
  double add;       // and for each sum that it reads.
  // How many times dearer `load` is for a left and a right operand that must change its layout.
  double turn_left = 1, turn_right = 1;
  // A work-group of fewer work-items overlaps less. Zero if its size doesn't matter.
  int full_group = 0;
};

// An instruction that fits kernels/blocks/layout.cl, which explains the sizes.
struct Block {
  int rows, columns, depth;
  int row_words, column_words;  // That a lane has of each fragment.
  int row_chunk, column_chunk;  // Of the stacks that they are read from.
  int registers;                // That a work-item may take.
  int least_resident;           // The work-items that a core should have room for in attention.
  // For the preprocessor: whether a driver's compiler has the instruction.
  const char* condition;
};

// No work-group that multiplies blocks is larger, and an emulation takes at most so much more local
// memory.
constexpr int kMaxBlockGroup = 256;
constexpr int kMaxBoardBytes = 16 << 10;

struct MatrixUnit {
  // The operand types that it takes, each with the name of its instruction.
  std::map<ir::DType, std::string> instructions;
  int lanes;                   // The work-items that hold a subtile together.
  std::optional<Block> block;  // Without one, the unit is NVIDIA's, and the rest describes it.
  // Tiles lie in local memory as lines of this size, so it also sets tile_k.
  int line_bytes;
  // It takes operands straight from local memory, a whole line of columns at a time. Of 32-bit ones
  // it reads only those that lie along k.
  bool reads_local_memory;
  // These fail on the binary of any driver or chip that the form might not run on.
  std::vector<BinaryEdit> retargets;
  std::vector<BinaryEdit> edits;
  // One more edit, which gets the number of resident work-groups in place of its `#`.
  BinaryEdit residency;
  // Offered to the form's files as parameters.
  std::map<std::string, std::string> macros;
};

// Files are relative to kernels/, in the order of their inclusion.
using Files = std::vector<std::string_view>;

struct Form {
  // Who computes a tile: one work-item, a work-group, or a work-group's matrix units.
  enum class Kind { kCpu, kPortable, kMatrix };

  const Block* block() const { return unit && unit->block ? &*unit->block : nullptr; }

  std::string name;  // Stands in tuning tables, and in the names of kernels.
  Kind kind;
  std::vector<TileShape> tiles;  // The CPU form cuts its own to fit each product.
  Pace pace;
  int local_alignment;
  // A product is its layout, its loader once for each operand, and its multiply.
  Files layout;
  std::string_view loader;
  Files multiply;
  Files chain;
  const MatrixUnit* unit = nullptr;
  // Its work-groups stay on their cores for tile after tile, as in kernels/product/pipeline.cl. It
  // takes only strided operands, and competes with the form before it.
  bool is_persistent = false;
};

// The CPU form's tiles are at most this high and wide.
constexpr int kMaxCpuTile = 256;

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_TARGET_FORM_H_
