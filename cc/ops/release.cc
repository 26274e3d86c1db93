#include "cc/ops/release.h"

#include <cstdio>
#include <utility>

namespace tf_opencl::ops {
namespace {

using Release = std::pair<int, int>;

Release followed = {2, 22};

Release FirstWith(Change change) {
  switch (change) {
    case Change::kActivationGradientsKeepNan:
    case Change::kLimitsOfSpecialFunctions:
    case Change::kBandWiderThanMatrix:
    case Change::kEmptyNearestResize:
    case Change::kEmptyScatterChecksUpdates:
    case Change::kScalarsInTensorScatter:
      return {2, 23};
  }
  return {};
}

}  // namespace

void FollowRelease(const std::string& version) {
  std::sscanf(version.c_str(), "%d.%d", &followed.first, &followed.second);
}

bool ReleaseHas(Change change) { return followed >= FirstWith(change); }

}  // namespace tf_opencl::ops
