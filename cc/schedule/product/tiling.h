// The ways to cut a product into tiles.

#ifndef TF_OPENCL_CC_SCHEDULE_PRODUCT_TILING_H_
#define TF_OPENCL_CC_SCHEDULE_PRODUCT_TILING_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cc/schedule/product/problem.h"

namespace tf_opencl::compiler {

struct Tiling : TileShape {
  // Such as "wgmma 128x256x32 16x256 s4 /5". No two tilings of a problem have the same.
  std::string Name() const;
  int64_t Tiles(const ir::ProductNode& sizes) const;
  int GroupSize() const;
  // Into how many a persistent work-group's multiplying warps fall, each with tiles of its own.
  int Teams() const;
  int64_t LocalBytes(ir::DType dtype) const;
  // The tile's extent in the result.
  int height() const { return transposed ? tile_n : tile_m; }
  int width() const { return transposed ? tile_m : tile_n; }

  const Form* form;
  bool transposed = false;
  int64_t parts = 1;  // Of k.
};

// The length of each part of k but the last. It is a whole number of steps for every GPU tiling.
int64_t PartLength(int64_t k, int64_t parts);

// Whether the form's multiply keeps the tallies of kernels/column_sums.cl.
bool SumsColumns(const Form& form);

// Whether it can read a right operand that is contiguous along its rows.
bool TakesRightAlongRows(const Form& form, ir::DType dtype);

// Whether the tiling's kernel asks for the target's subgroups.
bool UsesSubgroups(const Tiling& tiling, ir::DType dtype, const Target& target);
// The work-items that read their left factors once between them: a subgroup, or else one.
int Sharers(const Tiling& tiling, ir::DType dtype, const Target& target);

// All that can compute `problem`, with k in one part.
std::vector<Tiling> TilingsOf(const Form& form, const Problem& problem, const Chip& chip);

// The tiling of a matrix form that takes the most local memory, up to `limit`, among those that
// suit operands in any layout that the form takes. If it works, all smaller ones are taken to.
std::optional<Tiling> LargestTiling(const Form& form, ir::DType dtype, int64_t limit);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_SCHEDULE_PRODUCT_TILING_H_
