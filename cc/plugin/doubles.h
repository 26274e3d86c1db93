// Doubles, where only some devices have them. TensorFlow has one set of kernels for all devices of
// a type, so a device without doubles is given float64 ops too.

#ifndef TF_OPENCL_CC_PLUGIN_DOUBLES_H_
#define TF_OPENCL_CC_PLUGIN_DOUBLES_H_

#include "cc/executor/function.h"
#include "cc/graph/node_def.h"
#include "cc/ops/registry.h"

namespace tf_opencl::plugin {

// Runs the function on the invocation's device. What that can't compute for lack of doubles runs
// on the first device, on copies.
void RunWhereAble(executor::Function& function, executor::Invocation& invocation);

// Without doubles if the graph uses a device that lacks them, so that an op in float64 doesn't take
// its whole cluster along to the first device.
ops::TypeSet TypesForClusters(const graph::GraphDef& graph);

}  // namespace tf_opencl::plugin

#endif  // TF_OPENCL_CC_PLUGIN_DOUBLES_H_
