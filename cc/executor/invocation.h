// One run of a kernel, as its caller sees it.

#ifndef TF_OPENCL_CC_EXECUTOR_INVOCATION_H_
#define TF_OPENCL_CC_EXECUTOR_INVOCATION_H_

#include <vector>

#include "cc/base/error.h"
#include "cc/ir/dtype.h"
#include "cc/ir/shape.h"
#include "cc/runtime/device.h"

namespace tf_opencl::executor {

// An input. For a variable, it is the tensor that the variable holds, or an empty one of kResource
// if the variable doesn't exist.
struct Argument {
  ir::DType dtype;
  ir::Dims shape;
  // In host memory or in the device's pool, as the input's Port says.
  const void* data;
  const void* variable = nullptr;  // The same for two handles of one variable.
};

class Invocation {
 public:
  Invocation(runtime::Device& device, bool allow_tf32) : device(device), allow_tf32(allow_tf32) {}
  virtual ~Invocation() = default;

  // Returns the address, in the memory that the output's Port names.
  virtual void* AllocateOutput(int output, ir::DType dtype, const ir::Dims& shape) = 0;
  // The same, but the output may take over the memory of an argument that nobody else holds.
  virtual void* ReuseOrAllocateOutput(int /*argument*/, int output, ir::DType dtype,
                                      const ir::Dims& shape) {
    return AllocateOutput(output, dtype, shape);
  }
  // Returns the variable's memory, once nobody else sees that.
  virtual const void* PrepareToAssign(int argument) { return arguments[argument].data; }
  // Makes the output share the memory of an argument.
  virtual void ForwardArgument(int argument, int output, ir::DType dtype,
                               const ir::Dims& shape) = 0;
  // Fills an output in host memory, once the plan has been enqueued.
  virtual void Download(int /*output*/, void* destination, runtime::Buffer source, int64_t bytes) {
    device.queue().Download(destination, source, bytes);
  }

  // Comes before whatever a tentative run must not do, and throws in that case.
  void RequireCertainty() const {
    if (is_tentative) Fail(Code::kUnavailable, "a step can't be run ahead of its condition");
  }

  // The run may turn out to be unwanted, and so is not worth a new plan.
  bool is_tentative = false;
  runtime::Device& device;
  const bool allow_tf32;
  std::vector<Argument> arguments;
};

}  // namespace tf_opencl::executor

#endif  // TF_OPENCL_CC_EXECUTOR_INVOCATION_H_
