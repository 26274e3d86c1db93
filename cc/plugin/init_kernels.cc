// TF_InitKernel, which TensorFlow calls when it loads the plug-in.

#include <cstdio>

#include "cc/ops/release.h"
#include "cc/plugin/abi/inline_executor.h"
#include "cc/plugin/borrowed_kernels.h"
#include "cc/plugin/catalog.h"
#include "cc/plugin/cluster_op.h"
#include "cc/plugin/copy_kernels.h"
#include "cc/plugin/kernel_adapter.h"
#include "cc/plugin/matrix_kernels.h"
#include "cc/plugin/own_ops.h"
#include "cc/plugin/status.h"
#include "cc/plugin/stream_executor.h"
#include "cc/plugin/tensor_array_kernels.h"
#include "cc/plugin/variant_kernels.h"
#include "tensorflow/c/c_api.h"
#include "tensorflow/c/kernels.h"

namespace tf_opencl::plugin {
namespace {

void RegisterOps() {
  const ops::TypeSet available = AvailableTypes();
  for (const auto& [name, spec] : ops::AllOps()) {
    const graph::OpDef* definition = OpDefinitions().Find(name);
    if (!definition || spec.in_clusters_only) continue;
    for (const graph::KernelDef& kernel : KernelsOf(*definition, spec, available))
      (spec.on_matrices ? RegisterMatrixKernel : RegisterCompiledKernel)(name, kernel);
  }
}

}  // namespace
}  // namespace tf_opencl::plugin

__attribute__((visibility("default"))) void TF_InitKernel() {
  using namespace tf_opencl::plugin;
  const Status status;
  Guard(status.get(), [] {
    tf_opencl::ops::FollowRelease(TF_Version());
    ConnectSwitches();
    abi::RegisterInlineExecutor(kDeviceType);
    DefineOwnOps();
    RegisterOps();
    RegisterClusterOp();
    RegisterContainerKernels();
    RegisterDatasetKernels();
    RegisterCopyKernels();
    RegisterTensorArrayKernels();
    RegisterVariantKernels();
    RegisterHostFallbacks();
  });
  // This entry point has no way to return an error.
  if (!status.ok())
    std::fprintf(stderr, "tf_opencl: some kernels are missing: %s\n", TF_Message(status.get()));
}
