// Registration of ops that are a plain function of one or two tensors.

#ifndef TF_OPENCL_CC_OPS_MATH_ELEMENTWISE_H_
#define TF_OPENCL_CC_OPS_MATH_ELEMENTWISE_H_

#include "cc/ops/registry.h"

namespace tf_opencl::ops {

constexpr TypeSet kContinuous = kFloats | kComplexes;

inline OpSpec& RegisterUnary(const char* name, Value (*function)(const Value&)) {
  return Register(name, [function](OpCall& call) { return function(call.Input(0)); });
}

inline OpSpec& RegisterBinary(const char* name, Value (*function)(const Value&, const Value&)) {
  return Register(name,
                  [function](OpCall& call) { return function(call.Input(0), call.Input(1)); });
}

}  // namespace tf_opencl::ops

#endif  // TF_OPENCL_CC_OPS_MATH_ELEMENTWISE_H_
