// Division of float32, which some drivers round badly and others do slowly.

#ifndef TF_OPENCL_CC_CODEGEN_QUOTIENT_H_
#define TF_OPENCL_CC_CODEGEN_QUOTIENT_H_

#include <string>
#include <vector>

#include "cc/codegen/kernel_writer.h"

namespace tf_opencl::compiler {

std::string SpellQuotient(KernelWriter& kernel, const ir::Node* node,
                          const std::vector<std::string>& operands);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_CODEGEN_QUOTIENT_H_
