// How a reduction is spread over work-items.

#ifndef TF_OPENCL_CC_SCHEDULE_REDUCE_LAYOUT_H_
#define TF_OPENCL_CC_SCHEDULE_REDUCE_LAYOUT_H_

#include <cstdint>

#include "cc/ir/node.h"
#include "cc/target/target.h"

namespace tf_opencl::compiler {

// A cell is one element of the result, or `lanes` of them along the inner axis. If there is no
// inner axis, the lanes lie along the reduced one instead.
struct ReduceLayout {
  int lanes;
  int64_t cells;
  int64_t steps;  // Vectors that go into a cell.
  // Powers of two. In a work-group, `width` neighbouring work-items take neighbouring cells, and
  // `team` such rows share the steps of those cells.
  int width;
  int team;
};

// `has_passes` asks for teams so large that each work-item can keep its elements in registers.
ReduceLayout LayOut(const ir::ReduceNode& reduce, int lanes, bool has_passes, const Target& target);

// Into how many parts to cut the reduced axis, so that the device is kept busy and no work-item
// adds up so many numbers that it loses precision.
int64_t ChooseParts(const ir::ReduceNode& reduce, const Target& target);

// Whether a chain of views, outermost first, hands each element the result that it went into.
bool SpreadsResult(const ir::Nodes& views, const ir::ReduceNode& reduce);

// With up to this many elements, it matters little how much of each line of the cache a load uses.
constexpr int64_t kTinyReduction = 1 << 18;

// The most steps that a work-item keeps in registers.
constexpr int kMaxHeldSteps = 4;

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_SCHEDULE_REDUCE_LAYOUT_H_
