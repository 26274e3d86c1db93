// Exporters run TensorFlow's graph optimizers too, and must get stock ops back. The sessions that
// they open meanwhile get no OpenCL device.

#ifndef TF_OPENCL_CC_GRAPH_SUSPENSION_H_
#define TF_OPENCL_CC_GRAPH_SUSPENSION_H_

namespace tf_opencl::graph {

// Calls nest, and hold for this thread only.
void SuspendClustering(bool suspend);
bool ClusteringIsSuspended();

}  // namespace tf_opencl::graph

#endif  // TF_OPENCL_CC_GRAPH_SUSPENSION_H_
