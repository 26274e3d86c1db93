// A product, as far as it matters to the choice of tiles.

#ifndef TF_OPENCL_CC_SCHEDULE_PRODUCT_PROBLEM_H_
#define TF_OPENCL_CC_SCHEDULE_PRODUCT_PROBLEM_H_

#include <array>
#include <string>

#include "cc/schedule/group.h"
#include "cc/schedule/product/operand.h"
#include "cc/target/target.h"

namespace tf_opencl::compiler {

struct Problem {
  // Names it in a tuning table.
  std::string Key() const;

  ir::ProductNode sizes;
  ir::DType dtype;  // Of the operands.
  std::array<Access, 2> access;
  bool may_use_matrix_units;
  // For each element of the result: the epilogue's instructions, and the bytes that it moves
  // beyond the result's own.
  int epilogue_cost = 0, epilogue_bytes = 0;
  // If the epilogue sums down the columns, the height that a tile must have.
  int summed_rows = 0;
  std::array<bool, 2> is_strided = {};  // Whether each operand has `Strides`.
  // Whether a persistent form may take it. That needs strides and whole vectors.
  bool may_persist = true;
};

bool MayUseMatrixUnits(double multiplications, ir::DType dtype, const Target& target);

// Whether it is too thin or too small for tiles to pay. Such a product becomes a reduction.
bool IsUnfitForTiles(const ir::ProductNode& sizes, const Target& target);

// The problem that a product poses before fusion, if none of its views is stored.
Problem ProblemOf(const ir::Node* product, const Target& target);
// That of the product at the head of a group, and its operands.
Problem ProblemOf(const FusedGraph& graph, const Group& group, const Target& target);
ProductOperand OperandOf(const FusedGraph& graph, const Group& group, int side);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_SCHEDULE_PRODUCT_PROBLEM_H_
