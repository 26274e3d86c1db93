// Exporters run TensorFlow's graph optimizers too, and must get stock ops back. The sessions that
// they open meanwhile get no OpenCL device.

#ifndef TF_OPENCL_CC_GRAPH_EXPORTING_H_
#define TF_OPENCL_CC_GRAPH_EXPORTING_H_

namespace tf_opencl::graph {

// Calls nest, and hold for this thread only.
void MarkExport(bool begins);
bool IsExporting();

}  // namespace tf_opencl::graph

#endif  // TF_OPENCL_CC_GRAPH_EXPORTING_H_
