// How constants and element-wise operations are written in OpenCL C.

#ifndef TF_OPENCL_CC_CODEGEN_SPELLING_H_
#define TF_OPENCL_CC_CODEGEN_SPELLING_H_

#include <string>
#include <vector>

#include "cc/codegen/statement.h"
#include "cc/ir/node.h"

namespace tf_opencl::compiler {

std::string FromStorage(const std::string& code, ir::DType dtype);
std::string ToStorage(const std::string& code, ir::DType dtype);
// Reads the low bits of an unsigned integer as `dtype`.
std::string FromBits(const std::string& code, ir::DType dtype);

// The value of the pointer's type that lies `offset` elements into `tensor`.
std::string Dereference(const Type& pointer, const std::string& tensor, const std::string& offset);

// `a` if the condition holds, else `b`. Both must be names or literals.
std::string SpellChoice(const std::string& condition, const std::string& a, const std::string& b,
                        ir::DType dtype);
// `node` is a scalar constant.
std::string SpellLiteral(const ir::Node* node);
// `node` is a MapNode. The operands must be names or literals, as they may appear twice.
std::string SpellMap(const ir::Node* node, const std::vector<std::string>& operands);
std::string SpellCombination(ir::Reduction reduction, ir::DType dtype, const std::string& a,
                             const std::string& b);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_CODEGEN_SPELLING_H_
