// Where TensorFlow's CPU kernels differ from release to release. Ops follow the one that has loaded
// the plug-in.

#ifndef TF_OPENCL_CC_OPS_RELEASE_H_
#define TF_OPENCL_CC_OPS_RELEASE_H_

#include <string>

namespace tf_opencl::ops {

enum class Change {
  // 2.23
  kActivationGradientsKeepNan,  // Those of Relu6, LeakyRelu and Elu.
  kLimitsOfSpecialFunctions,    // Bessel's I at infinity, and gamma's relatives at zero and NaN.
  kBandWiderThanMatrix,
  kEmptyNearestResize,
  kEmptyScatterChecksUpdates,
  kScalarsInTensorScatter,  // One update for all indices, and a vector that is a single index.
};

// `version` is TensorFlow's, such as "2.22.1" or "2.23.0-dev20261202". Until then, ops follow 2.22.
void FollowRelease(const std::string& version);

bool ReleaseHas(Change change);

}  // namespace tf_opencl::ops

#endif  // TF_OPENCL_CC_OPS_RELEASE_H_
