// How long a tiling takes, roughly.

#ifndef TF_OPENCL_CC_SCHEDULE_PRODUCT_COST_H_
#define TF_OPENCL_CC_SCHEDULE_PRODUCT_COST_H_

#include "cc/schedule/product/tiling.h"

namespace tf_opencl::compiler {

// Both are in nanoseconds on the device that the model was fitted to. Elsewhere only the order
// counts. The first is a core's time for one element.
double EpilogueTime(const Problem& problem, const Target& target);
double EstimateTime(const Problem& problem, const Tiling& tiling, const Target& target);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_SCHEDULE_PRODUCT_COST_H_
