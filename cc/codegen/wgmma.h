// An instruction that has each of its sums as an operand, which no macro of OpenCL C can spell.

#ifndef TF_OPENCL_CC_CODEGEN_WGMMA_H_
#define TF_OPENCL_CC_CODEGEN_WGMMA_H_

#include <string>

#include "cc/codegen/skeleton.h"

namespace tf_opencl::compiler {

struct WgmmaOperands {
  bool left_in_registers;  // As a uint4. Otherwise it is a descriptor, like the right one.
  bool left_along_k, right_along_k;
};

// Offers name(sums, left, right, adds): one wgmma of 64 rows and `columns` columns, which adds to
// the sums or else overwrites them.
void OfferWgmma(SkeletonWriter& skeleton, const std::string& name, const MatrixUnit& unit,
                ir::DType dtype, int columns, WgmmaOperands operands);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_CODEGEN_WGMMA_H_
