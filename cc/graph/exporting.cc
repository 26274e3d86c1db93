#include "cc/graph/exporting.h"

namespace tf_opencl::graph {
namespace {

thread_local int exports = 0;

}  // namespace

void MarkExport(bool begins) { exports += begins ? 1 : -1; }

bool IsExporting() { return exports > 0; }

}  // namespace tf_opencl::graph
