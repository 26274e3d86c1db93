#include "cc/graph/suspension.h"

namespace tf_opencl::graph {
namespace {

thread_local int suspensions = 0;

}  // namespace

void SuspendClustering(bool suspend) { suspensions += suspend ? 1 : -1; }

bool ClusteringIsSuspended() { return suspensions > 0; }

}  // namespace tf_opencl::graph
