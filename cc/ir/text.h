// The IR as text, with a line for each node and each root:
//
//   %0 = input float32[6] aligned
//   %1 = reduce float32[2] %0 reduction=sum outer=2 length=3 inner=1  # the op's name
//   output %1
//   update %0 %5
//
// The operands follow the type and size. A field that has its default value is left out, and so are
// the later elements of a long constant, which are then parsed as zeros.

#ifndef TF_OPENCL_CC_IR_TEXT_H_
#define TF_OPENCL_CC_IR_TEXT_H_

#include <string>
#include <string_view>

#include "cc/ir/computation.h"

namespace tf_opencl::ir {

// Both work on the current graph. Nodes are numbered afresh, so dead ones leave no trace.
std::string Print(const Computation& computation);
// Throws, quoting the line, if it can't read one.
Computation Parse(std::string_view text);

}  // namespace tf_opencl::ir

#endif  // TF_OPENCL_CC_IR_TEXT_H_
