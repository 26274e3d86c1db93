// Tensors, variables and the running kernel's context.

#ifndef TF_OPENCL_CC_PLUGIN_ABI_CONTEXT_H_
#define TF_OPENCL_CC_PLUGIN_ABI_CONTEXT_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "cc/ir/dtype.h"
#include "cc/ir/shape.h"

struct TF_OpKernelContext;
namespace tensorflow {
class Tensor;
}

namespace tf_opencl::plugin::abi {

// Copies share their elements.
class Tensor {
 public:
  Tensor() = default;
  explicit Tensor(tensorflow::Tensor tensor);

  ir::DType dtype() const;
  ir::Dims shape() const;
  int64_t bytes() const;
  void* data() const;
  const tensorflow::Tensor& get() const { return *tensor_; }

 private:
  std::shared_ptr<const tensorflow::Tensor> tensor_;
};

enum class Memory { kDevice, kHost };

class Context {
 public:
  explicit Context(TF_OpKernelContext* context) : context_(context) {}
  TF_OpKernelContext* get() const { return context_; }

  int num_inputs() const;
  int num_outputs() const;
  Tensor Input(int index) const;
  // Whether an input is on the device, and nobody else holds it. Ask before taking it.
  bool MayOverwrite(int index) const;
  ir::DType OutputType(int index) const;
  // Whether anything reads an output.
  bool IsWanted(int output) const;
  bool IsCancelled() const;

  Tensor Allocate(ir::DType dtype, const ir::Dims& shape, Memory memory) const;
  Tensor CopyOf(const Tensor& tensor, Memory memory) const;
  void SetOutput(int index, const Tensor& tensor) const;
  // Makes the first output the first input itself, be that a reference or a tensor.
  void ReturnFirstInput() const;
  // The whole of the op Assign.
  void AssignReference(bool use_locking, bool validate_shape) const;

 private:
  TF_OpKernelContext* context_;
};

// The inputs that a kernel may write into, locked for as long as this lives. Each is the handle
// of a resource variable, a reference variable, or a plain tensor.
class LockedVariables {
 public:
  enum class State {
    kReady,
    kMissing,     // A handle that leads nowhere.
    kUnassigned,  // A resource that has never had a value, and reads as an empty vector.
  };
  struct Variable {
    State state;
    ir::DType dtype;
    ir::Dims shape;
    void* data;
    int64_t bytes;
    // Whether another input may share the memory. A resource is copied before it is written.
    bool may_be_shared;
    const void* identity = data;  // Two resources may hold one tensor.
  };

  // Throws for a reference without a value.
  LockedVariables(const Context& context, const std::vector<int>& inputs);
  ~LockedVariables();

  // These take a position in `inputs`.
  const Variable& operator[](size_t position) const { return variables_[position]; }
  std::string Name(size_t position) const;
  // Of a resource.
  Tensor Value(size_t position) const;
  // Returns memory that may be written. Whoever has read a resource keeps the old value.
  const void* Unshare(size_t position);

 private:
  struct Locks;
  std::unique_ptr<Locks> locks_;
  std::vector<Variable> variables_;
};

}  // namespace tf_opencl::plugin::abi

#endif  // TF_OPENCL_CC_PLUGIN_ABI_CONTEXT_H_
