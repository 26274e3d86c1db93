// A place in device memory.

#ifndef TF_OPENCL_CC_RUNTIME_BUFFER_H_
#define TF_OPENCL_CC_RUNTIME_BUFFER_H_

#include <cstdint>

namespace tf_opencl::runtime {

// One OpenCL memory object. The memory pool owns it and carves tensors out of it.
class Slab;

// Valid for as long as the allocation that it points into.
struct Buffer {
  const Slab* slab = nullptr;
  int64_t offset = 0;  // Bytes.

  Buffer operator+(int64_t bytes) const { return {slab, offset + bytes}; }
};

}  // namespace tf_opencl::runtime

#endif  // TF_OPENCL_CC_RUNTIME_BUFFER_H_
