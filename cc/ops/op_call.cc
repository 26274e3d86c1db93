#include "cc/ops/op_call.h"

#include "cc/base/settings.h"

namespace tf_opencl::ops {
namespace {

Value OneElement(const OpCall& call, int index) {
  Value x = call.Input(index);
  Require(x.size() == 1, "input ", index, " must be a scalar, but has shape ", x.shape());
  return x;
}

}  // namespace

Values OpCall::Inputs(int first, int count) const {
  Values values;
  for (int i = 0; i < count; ++i) values.push_back(Input(first + i));
  return values;
}

int64_t OpCall::Int(int index) { return Read(OneElement(*this, index))[0]; }

double OpCall::Float(int index) { return ReadFloats(OneElement(*this, index))[0]; }

void OpCall::Check(const Value& ok, const std::string& message, Code code) {
  if (GetSettings().checks && Read(All(ok, AllAxes(ok)))[0] == 0) Fail(code, message);
}

void RequireRank(const Value& x, int rank, const char* name) {
  Require(x.rank() == rank, name, " must have rank ", rank, ", but has shape ", x.shape());
}

void RequireMinRank(const Value& x, int rank, const char* name) {
  Require(x.rank() >= rank, name, " must have rank ", rank, " or more, but has shape ", x.shape());
}

void RequireShape(const Value& x, const Dims& shape, const char* name) {
  Require(x.shape() == shape, name, " must have shape ", shape, ", but has shape ", x.shape());
}

}  // namespace tf_opencl::ops
