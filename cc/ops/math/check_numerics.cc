// Ops that exist to raise an error, and so wait for the device whatever the settings say.

#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

struct Fault {
  std::string name;
  Value where;
};

// The message is TensorFlow's, which callers match.
void RequireNone(OpCall& call, const std::vector<Fault>& faults) {
  Values flags;
  for (const Fault& fault : faults) flags.push_back(Any(fault.where, AllAxes(fault.where)));
  const Dims is_found = call.Read(Stack(flags, 0));
  std::vector<std::string> names;
  for (size_t i = 0; i < faults.size(); ++i) {
    if (is_found[i]) names.push_back(faults[i].name);
  }
  if (names.size() > 1) names.back() = "and " + names.back();
  Require(names.empty(), call.StringAttr("message"), " : Tensor had ",
          StrJoin(names, names.size() > 2 ? ", " : " "), " values");
}

Value CheckNumerics(OpCall& call) {
  const Value x = call.Input(0);
  RequireNone(call, {{"Inf", IsInf(x)}, {"NaN", IsNan(x)}});
  return x;
}

Value CheckNumericsV2(OpCall& call) {
  const Value x = call.Input(0);
  RequireNone(call,
              {{"-Inf", IsInf(x) & (x < 0)}, {"+Inf", IsInf(x) & (x > 0)}, {"NaN", IsNan(x)}});
  return x;
}

}  // namespace

TF_OPENCL_REGISTER_OPS {
  Register("CheckNumerics", CheckNumerics).T(kFloats).ReadsDevice();
  Register("CheckNumericsV2", CheckNumericsV2).T(kFloats).ReadsDevice();
}

}  // namespace tf_opencl::ops
