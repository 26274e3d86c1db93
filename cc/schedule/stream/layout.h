// How a stream is spread over work-items and local memory.

#ifndef TF_OPENCL_CC_SCHEDULE_STREAM_LAYOUT_H_
#define TF_OPENCL_CC_SCHEDULE_STREAM_LAYOUT_H_

#include <cstdint>
#include <vector>

#include "cc/ir/node.h"
#include "cc/target/target.h"

namespace tf_opencl::compiler {

// A work-group as `across` teams. The work-items of a team share the steps of the same sums.
struct Teams {
  int across, size;  // Powers of two.
  bool are_runs;     // A team's work-items are neighbours. Otherwise the teams are interleaved.
};

// How a work-group goes through the rows of one matrix: a team to a row, and `depth` neighbours at
// a time.
struct Walk {
  int64_t rows = 0, length = 0;
  Teams teams = {};
  int depth = 1;
  bool is_held = false;  // Each work-item keeps its elements in registers, for all walks.
};

// A reduction, or products with the same rows. Places in local memory count words.
struct StreamPass {
  const ir::ProductNode& sizes() const { return *nodes[0]->As<ir::ProductNode>(); }
  int tile() const { return teams.across * width; }
  // Of the rows in local memory. Gaps between the blocks spread them over the banks.
  int gap() const { return depth >= 16 ? 4 : 0; }

  ir::Nodes nodes;
  Teams teams = {};
  // A work-item takes blocks of `depth` along k by `width` columns. Both are powers of two.
  int depth = 1, width = 1;
  // Whether it loads its first block before the stages, and the next one before it multiplies.
  bool loads_early = false, overlaps = false;
  Walk walk = {};  // Through what is reduced, or the rows that go to local memory.
  int64_t results_at = 0;
  int64_t rows_at = -1, row_pitch = 0;  // Unless the rows are read from where they are stored.
};

struct StreamLayout {
  static constexpr int kMostScratch = 2048;

  int group_size;
  std::vector<StreamPass> passes;  // The stages, and last the stream's own products.
  int64_t tiles;                   // Across one matrix.
  int64_t scratch_at, scratch_size;
  int64_t local_bytes;
  bool has_fixed_sizes = false;  // Whether the program is for this shape alone.
};

StreamLayout LayOut(const ir::StreamNode& stream, const Target& target);

// Into how many parts to cut the k of a stream that is one product. Mostly 1: narrow tiles fill the
// device without a second launch.
int64_t ChooseParts(const ir::StreamNode& stream, const Target& target);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_SCHEDULE_STREAM_LAYOUT_H_
