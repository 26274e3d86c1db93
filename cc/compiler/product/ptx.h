// What the forms for matrix units need of PTX, beyond what kernels/product/ can spell by itself.

#ifndef TF_OPENCL_CC_COMPILER_PRODUCT_PTX_H_
#define TF_OPENCL_CC_COMPILER_PRODUCT_PTX_H_

#include <string>
#include <vector>

#include "cc/compiler/product/tiling.h"
#include "cc/runtime/program_cache.h"

namespace tf_opencl::compiler {

// The macros that the form's multiply is written in. `left` and `right` are its operands.
std::string InstructionMacros(const Tiling& tiling, ir::DType dtype, Access left, Access right);

// Fails on any binary that is not PTX for a chip that the form might run on.
runtime::BinaryEdit TargetEdit(Form form);
std::vector<runtime::BinaryEdit> BinaryEdits(const Tiling& tiling);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_COMPILER_PRODUCT_PTX_H_
