// What an op sees of the node that it is recording.

#ifndef TF_OPENCL_CC_OPS_OP_CALL_H_
#define TF_OPENCL_CC_OPS_OP_CALL_H_

#include <cstdint>
#include <string>
#include <vector>

#include "cc/base/arithmetic.h"
#include "cc/base/error.h"
#include "cc/ir/ir.h"

namespace tf_opencl::ops {

using namespace ir;  // Ops are written in the IR's vocabulary.

// An op runs once for each plan, not once for each step. Whatever it learns through this class,
// beyond shapes and attributes, becomes a condition for reusing the plan.
class OpCall {
 public:
  virtual ~OpCall() = default;

  virtual const std::string& op() const = 0;

  // Inputs and outputs are numbered as in a NodeDef, with lists flattened.
  virtual int num_inputs() const = 0;
  virtual Value Input(int index) const = 0;
  Values Inputs(int first, int count) const;
  virtual int num_outputs() const = 0;
  virtual DType OutputType(int index) const = 0;

  // The elements of an integer or bool tensor, or of a float one, for deciding a shape or a
  // branch. Each distinct answer costs a plan. An input that is registered as Host costs nothing
  // more; anything else waits for the device in every step, and its op must be registered with
  // ReadsDevice.
  virtual Dims Read(const Value& x) = 0;
  virtual std::vector<double> ReadFloats(const Value& x) = 0;
  // Like Read, for a small result of arithmetic on Host inputs that take many values, such as
  // whether an offset is in range. Only each distinct result costs a plan, but each step computes
  // it.
  virtual Dims ReadOutcome(const Value& x) = 0;
  Dims Ints(int index) { return Read(Input(index)); }
  // These require exactly one element.
  int64_t Int(int index);
  double Float(int index);

  // The current value of the variable whose handle is the input `index`. Assign casts to its
  // type and requires its shape.
  virtual Value Variable(int index) = 0;
  virtual void Assign(int index, const Value& value) = 0;

  // Under TF_OPENCL_CHECKS=1, waits and throws `code` unless all of `ok` is true.
  // Otherwise does nothing.
  void Check(const Value& ok, const std::string& message, Code code = Code::kInvalidArgument);

  // A uint64 scalar that is 0 in this node's first step and grows by `step` in each, whichever
  // plan runs. For ops registered as Stateful, as is Nonce.
  virtual Value Counter(uint64_t step) = 0;
  // Random bits, drawn once for each node. `which` is 0 or 1.
  virtual uint64_t Nonce(int which) const = 0;

  // Attributes, with their defaults filled in. Asking for one that the op lacks is a bug.
  virtual bool HasAttr(const std::string& name) const = 0;
  virtual int64_t IntAttr(const std::string& name) const = 0;
  virtual double FloatAttr(const std::string& name) const = 0;
  virtual bool BoolAttr(const std::string& name) const = 0;
  virtual std::string StringAttr(const std::string& name) const = 0;
  virtual std::vector<std::string> StringsAttr(const std::string& name) const = 0;
  virtual DType TypeAttr(const std::string& name) const = 0;
  virtual Dims IntsAttr(const std::string& name) const = 0;
  virtual std::vector<double> FloatsAttr(const std::string& name) const = 0;
  // Unknown sizes are -1. An unknown rank gives {kUnknownRank}.
  static constexpr int64_t kUnknownRank = -2;
  virtual Dims ShapeAttr(const std::string& name) const = 0;
};

// An op's outputs. Each is cast to its OutputType afterwards.
struct Results {
  Results() = default;
  Results(Value value) : values{std::move(value)} {}
  Results(Values values) : values(std::move(values)) {}
  Results(std::initializer_list<Value> values) : values(values) {}

  Values values;
};

// Throws kInvalidArgument, naming the argument, unless `x` has this rank or shape.
void RequireRank(const Value& x, int rank, const char* name);
void RequireMinRank(const Value& x, int rank, const char* name);
void RequireShape(const Value& x, const Dims& shape, const char* name);

}  // namespace tf_opencl::ops

#endif  // TF_OPENCL_CC_OPS_OP_CALL_H_
