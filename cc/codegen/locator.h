// The generated functions that tell a product's loader where its operand lies.

#ifndef TF_OPENCL_CC_CODEGEN_LOCATOR_H_
#define TF_OPENCL_CC_CODEGEN_LOCATOR_H_

#include <string>

#include "cc/codegen/kernel_writer.h"
#include "cc/schedule/product/operand.h"

namespace tf_opencl::compiler {

// Declares these, each name followed by `suffix`:
//
//   Term row_term(KERNEL_PARAMETERS, idx batch, idx row)
//   Term k_term(KERNEL_PARAMETERS, idx k)
//   bool locate(KERNEL_PARAMETERS, idx batch, Term row, Term k, idx* offset)
//   bool follows(Term first, Term later, int distance)
//   __global const STORED* data(KERNEL_PARAMETERS, idx batch)
//
// `locate` finds a vector in `data`, or returns false for zeros, as it does beyond the last row or
// the last k. The terms hold all the arithmetic that depends on one axis alone, so that it is done
// once for a row, or once for a step of k. `follows` tells whether the elements of `later` lie
// `distance` after those of `first`, and are zeros in the same places.
void DeclareLocator(KernelWriter& kernel, const ProductOperand& operand, Access access,
                    const std::string& suffix);
// Only the last of them.
void DeclareData(KernelWriter& kernel, const ProductOperand& operand, const std::string& suffix);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_CODEGEN_LOCATOR_H_
