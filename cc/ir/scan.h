// Running totals along one axis. Half types yield float32.

#ifndef TF_OPENCL_CC_IR_SCAN_H_
#define TF_OPENCL_CC_IR_SCAN_H_

#include "cc/ir/value.h"

namespace tf_opencl::ir {

enum class Accumulation { kSum, kProd, kLogSumExp };

struct ScanOptions {
  // Each total leaves out its own element, so the first is the identity.
  bool exclusive = false;
  // Totals run from the end of the axis.
  bool reverse = false;
};

// Takes any number type; kLogSumExp takes floats.
Value Scan(Accumulation accumulation, const Value& x, int axis, ScanOptions options = {});

Value CumSum(const Value& x, int axis, ScanOptions options = {});

}  // namespace tf_opencl::ir

#endif  // TF_OPENCL_CC_IR_SCAN_H_
