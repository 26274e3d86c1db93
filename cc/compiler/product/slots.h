// The generated parts of a product's kernel: where its operands lie, and what becomes of a result.

#ifndef TF_OPENCL_CC_COMPILER_PRODUCT_SLOTS_H_
#define TF_OPENCL_CC_COMPILER_PRODUCT_SLOTS_H_

#include <string>

#include "cc/compiler/codegen/kernel_writer.h"
#include "cc/compiler/product/operand.h"

namespace tf_opencl::compiler {

// Declares these, each name followed by `suffix`:
//
//   Part row_part(SLOT_PARAMETERS, idx batch, idx row)
//   Part k_part(SLOT_PARAMETERS, idx k)
//   bool locate(SLOT_PARAMETERS, idx batch, Part row, Part k, idx* offset)
//   bool follows(Part first, Part later, int distance)
//   __global const STORED* data(SLOT_PARAMETERS)
//
// `locate` finds a vector in `data`, or returns false for zeros, as it does beyond the last row or
// the last k. The parts hold all the arithmetic that depends on one axis alone, so that it is done
// once for a row, or once for a step of k. `follows` tells whether the elements of `later` lie
// `distance` after those of `first`, and are zeros in the same places.
void DeclareLocator(KernelWriter& kernel, const ProductOperand& operand, Access access,
                    const std::string& suffix);

// The results that one call of the epilogue takes.
struct StoreShape {
  int rows;
  int row_step;
  int width;  // Divides n.
};

// Declares
//
//   void epilogue(SLOT_PARAMETERS, idx plane, idx m, idx n, const SUM* sums)
//
// which takes the results from (m, n) on, row by row. That first one must exist; later rows need
// not. `plane` counts through the batch for each share of k. All loads come before all stores, so
// that they are in flight together.
void DeclareEpilogue(KernelWriter& kernel, StoreShape shape);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_COMPILER_PRODUCT_SLOTS_H_
