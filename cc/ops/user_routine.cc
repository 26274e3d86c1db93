// The op behind tf_opencl.kernel(): a routine whose source is an attribute.
// cc/plugin/own_ops.cc tells TensorFlow its arguments.

#include "cc/ops/array/indexing.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

Values UserRoutine(OpCall& call) {
  const int num_sizes = call.IntAttr("num_sizes");
  const int first_shape = call.num_inputs() - call.num_outputs() - 1 - num_sizes;
  Require(first_shape >= 0, "each output needs a shape, followed by the items and the sizes");
  const int items_index = first_shape + call.num_outputs();

  Routine routine;
  routine.file = routine.entry = call.StringAttr("entry");
  routine.source = call.StringAttr("source");
  routine.inputs = call.Inputs(0, first_shape);
  for (int i = 0; i < call.num_outputs(); ++i) {
    const Dims shape = ReadShape(call, first_shape + i, "shape");
    routine.outputs.emplace_back(Zeros(shape, call.OutputType(i)));
  }
  // An empty tensor asks for the default.
  routine.items = call.Input(items_index).size() == 0 ? NumElements(routine.outputs[0].shape)
                                                      : call.Int(items_index);
  Require(routine.items >= 0, "items is ", routine.items, ", but it must not be negative");
  for (int i = 1; i <= num_sizes; ++i) routine.sizes.push_back(call.Int(items_index + i));
  return Run(routine);
}

TF_OPENCL_REGISTER_OPS { Register("OpenclRoutine", UserRoutine).Host({"integers"}); }

}  // namespace
}  // namespace tf_opencl::ops
