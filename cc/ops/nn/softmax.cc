// Softmax over the last axis, and the losses built on it.

#include <cmath>

#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

// The parts that the ops share. Those that an op leaves unused are never computed.
struct Distribution {
  explicit Distribution(const Value& logits) {
    RequireMinRank(logits, 1, "logits");
    peak = Max(logits, {-1}, kKeepDims);
    weights = Exp(logits - peak);
    total = Sum(weights, {-1}, kKeepDims);
    probabilities = weights / total;
    log_probabilities = LogProbabilityOf(logits);
  }

  Value LogProbabilityOf(const Value& logits) const { return logits - peak - Log(total); }

  Value peak, weights, total, probabilities, log_probabilities;
};

Value Softmax(OpCall& call) { return Distribution(call.Input(0)).probabilities; }

Value LogSoftmax(OpCall& call) { return Distribution(call.Input(0)).log_probabilities; }

Results SoftmaxCrossEntropy(OpCall& call) {
  const Dims shape = BroadcastShapes(call.Input(0).shape(), call.Input(1).shape());
  Require(shape.size() == 2, "logits and labels must broadcast to a matrix, not to ", shape);
  const Distribution predicted(BroadcastTo(call.Input(0), shape));
  const Value labels = call.Input(1);
  return {Sum(labels * -predicted.log_probabilities, {1}), predicted.probabilities - labels};
}

// A label out of range makes its row's loss and gradient NaN, as TensorFlow documents for GPUs.
Results SparseSoftmaxCrossEntropy(OpCall& call) {
  const Value logits = call.Input(0), labels = call.Input(1);
  RequireRank(logits, 2, "logits");
  RequireShape(labels, {logits.dim(0)}, "labels");
  const int64_t classes = logits.dim(1);
  Require(classes > 0, "Must have at least one class, but got logits shape ", logits.shape());
  const Value valid = (labels >= 0) & (labels < classes);
  call.Check(valid, StrCat("Received a label value outside the valid range of [0, ", classes, ")"));

  const Distribution predicted(logits);
  const Value label = ExpandDims(Cast(labels, IndexType(classes)), 1);
  const Value is_label = Iota(logits.shape(), 1, label.dtype()) == label;
  // A short row is still in registers. A long one would be read once more, for one element.
  constexpr int64_t kLongRow = 4096;
  const Value loss = classes < kLongRow
                         ? Sum(Select(is_label, -predicted.log_probabilities, 0), {1})
                         : Flatten(-predicted.LogProbabilityOf(TakeAlong(logits, label, 1)));
  const Value shares = predicted.weights * Select(ExpandDims(valid, 1), 1 / predicted.total, NAN);
  return {Select(valid, loss, NAN), Select(is_label, shares - 1, shares)};
}

TF_OPENCL_REGISTER_OPS {
  Register("Softmax", Softmax).T(kFloats);
  Register("LogSoftmax", LogSoftmax).T(kFloats);
  Register("SoftmaxCrossEntropyWithLogits", SoftmaxCrossEntropy).T(kFloats);
  Register("SparseSoftmaxCrossEntropyWithLogits", SparseSoftmaxCrossEntropy).T(kFloats);
}

}  // namespace
}  // namespace tf_opencl::ops
