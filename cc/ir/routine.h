// Hand-written device code, for algorithms with loops that the other primitives can't express.

#ifndef TF_OPENCL_CC_IR_ROUTINE_H_
#define TF_OPENCL_CC_IR_ROUTINE_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "cc/ir/value.h"

namespace tf_opencl::ir {

// Calls a plain function of kernels/<file>.cl once for each item:
//
//   void entry(long item, __global const A* input0, ..., __global B* output0, ..., long size0, ...)
//
// Tensors arrive in row-major order. bool is uchar, the half types are their bits in a ushort,
// and complex64 is float2. An empty tensor's pointer must not be used.
//
// A cooperative routine gives each item a work-group of GROUP_SIZE work-items, a power of two
// that may be 1. They tell each other apart by get_local_id(0) and may use barriers. Its function
// takes a last parameter `__local void* scratch`, aligned to 16 bytes. The compiler picks
// GROUP_SIZE: at most kLargestGroup or `lanes`, and small enough for the scratch to fit. A routine
// that sets `lanes` may ask for more than kAssuredScratch. It declares `SCRATCH void* scratch`, of
// SCRATCH_BYTES, which is global memory on a device with too little local memory.
struct Routine {
  static constexpr int kLargestGroup = 256;
  // A routine that needs no more than this for one work-item runs on every device.
  static constexpr int kAssuredScratch = 16 << 10;

  struct Output {
    // Uninitialised; also serves as working memory.
    Output(DType dtype, Dims shape) : dtype(dtype), shape(std::move(shape)) {}
    // Starts as a copy of `initial`. Updating a variable this way happens in place.
    Output(const Value& initial)
        : dtype(initial.dtype()), shape(initial.shape()), initial(initial) {}

    DType dtype;
    Dims shape;
    Value initial;
  };

  std::string file;
  std::string entry;
  // The code itself, for a routine that is not in kernels/. `file` then only names it.
  std::string source;
  // Macros. Each distinct set is a program of its own, so shapes belong in `sizes`.
  std::map<std::string, std::string> defines;
  Values inputs;
  std::vector<Output> outputs;
  Dims sizes;
  int64_t items = 0;
  bool cooperative = false;
  // The scratch has `scratch_per_lane` bytes for each work-item, and `scratch_per_group` more.
  int scratch_per_lane = 32;
  int scratch_per_group = 0;
  // If not 0, the power of two of work-items that an item has use for.
  int lanes = 0;
};

Values Run(const Routine& routine);
// Runs the steps in order. All update the outputs of the first in place, one of which must have an
// initial value; the others name none.
Values RunInTurn(const std::vector<Routine>& steps);

// The OpenCL C type that holds `dtype` in memory.
std::string StorageTypeName(DType dtype);

}  // namespace tf_opencl::ir

#endif  // TF_OPENCL_CC_IR_ROUTINE_H_
