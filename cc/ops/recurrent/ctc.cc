// The loss of connectionist temporal classification, and its gradient.
//
// Labels stay on the device, so a new batch needs no new plan unless their number changes. Without
// TF_OPENCL_CHECKS, an invalid label or length makes that sequence's loss NaN, and labels that
// can't fit make it infinite.

#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

void CheckIndices(OpCall& call, const Value& indices, int64_t batch) {
  const Value sequence = Pick(indices, 1, 0), position = Pick(indices, 1, 1);
  const Value previous_sequence = PadAxis(sequence, 0, 1, -1, -1);
  const Value previous_position = PadAxis(position, 0, 1, -1);
  const Value ascends = (sequence > previous_sequence) |
                        ((sequence == previous_sequence) & (position > previous_position));
  call.Check(ascends & (sequence >= 0) & (sequence < batch) & (position >= 0),
             "label SparseTensor is not valid: its indices must be in range and ascend");
}

// CTCLoss takes the last class for the blank, and CTCLossV2 the first.
Results CtcLoss(OpCall& call, bool is_blank_first) {
  const Value logits = call.Input(0), indices = call.Input(1), labels = call.Input(2);
  RequireRank(logits, 3, "inputs");
  RequireRank(labels, 1, "labels_values");
  const int64_t max_time = logits.dim(0), batch = logits.dim(1), depth = logits.dim(2);
  RequireShape(indices, {labels.size(), 2}, "labels_indices");
  RequireShape(call.Input(3), {batch}, "sequence_length");
  Require(logits.size() > 0, "inputs must not be empty, but has shape ", logits.shape());
  if (labels.size() > 0) CheckIndices(call, indices, batch);

  const Value shifted = logits - Max(logits, {-1}, kKeepDims);
  const Value log_softmax = shifted - Log(Sum(Exp(shifted), {-1}, kKeepDims));
  const DType dtype = logits.dtype();
  const int64_t width = 2 * labels.size() + batch, blank = is_blank_first ? 0 : depth - 1;
  const auto flag = [&](const char* name) { return call.BoolAttr(name) ? "1" : "0"; };

  Routine routine;
  routine.file = "ctc";
  routine.entry = "ctc_loss";
  routine.defines = {{"T", StorageTypeName(dtype)},
                     {"COLLAPSE", flag("preprocess_collapse_repeated")},
                     {"MERGE", flag("ctc_merge_repeated")},
                     {"IGNORE_LONGER", flag("ignore_longer_outputs_than_inputs")}};
  routine.inputs = {log_softmax, indices, labels, call.Input(3)};
  const Routine::Output lattice(dtype, {max_time, width});
  routine.outputs = {{dtype, {batch}},         Exp(log_softmax), {DType::kBool, {batch}},
                     {DType::kInt32, {width}}, lattice,          lattice};
  routine.sizes = {
      max_time, batch, depth, labels.size(), width, blank, is_blank_first ? depth : blank};
  routine.items = batch;
  routine.cooperative = true;
  const Values out = Run(routine);
  call.Check(out[2],
             "a sequence has a label that is out of range, a length that is out of range, or "
             "more labels than time steps");
  return {out[0], out[1]};
}

TF_OPENCL_REGISTER_OPS {
  Register("CTCLoss", [](OpCall& call) { return CtcLoss(call, /*is_blank_first=*/false); });
  Register("CTCLossV2", [](OpCall& call) { return CtcLoss(call, /*is_blank_first=*/true); });
}

}  // namespace
}  // namespace tf_opencl::ops
