// Joins the registry's view of an op with TensorFlow's: which types its kernels take, and in
// which memory.

#ifndef TF_OPENCL_CC_GRAPH_SIGNATURE_H_
#define TF_OPENCL_CC_GRAPH_SIGNATURE_H_

#include <string>
#include <vector>

#include "cc/graph/op_def.h"
#include "cc/ops/registry.h"

namespace tf_opencl::graph {

// One input or output tensor of a kernel.
struct Port {
  // kResource stands for any variable: a reference too, or a tensor that the op writes into.
  ir::DType dtype;
  bool in_host_memory = false;
  bool is_read = false;  // The op needs its elements while it is being recorded.
};

struct Signature {
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<std::string> host_arguments;
};

// The registry's entry for the node, or null.
const ops::OpSpec* SpecFor(const NodeDef& node);

// `node` must have its defaults filled in.
Signature SignatureOf(const NodeDef& node, const OpDef& definition, const ops::OpSpec& spec);

// A kernel to register.
struct KernelDef {
  ops::OpSpec::TypeChoice types;
  std::vector<std::string> host_arguments;
};

// Only types among `available` are chosen.
std::vector<KernelDef> KernelsOf(const OpDef& definition, const ops::OpSpec& spec,
                                 ops::TypeSet available);

// Whether one of those kernels fits `node`.
bool HasKernel(const NodeDef& node, const OpDef& definition, const ops::OpSpec& spec,
               ops::TypeSet available);

}  // namespace tf_opencl::graph

#endif  // TF_OPENCL_CC_GRAPH_SIGNATURE_H_
