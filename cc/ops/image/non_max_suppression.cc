// Non-max suppression. Each version adds inputs and outputs to the one before.

#include <algorithm>
#include <cmath>

#include "cc/ops/array/indexing.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

double Setting(OpCall& call, int index, const char* name, double otherwise) {
  if (index >= call.num_inputs()) return otherwise;
  RequireRank(call.Input(index), 0, name);
  return call.Float(index);
}

Results NonMaxSuppression(OpCall& call) {
  const Value boxes = call.Input(0), scores = call.Input(1);
  RequireRank(scores, 1, "scores");
  RequireShape(boxes, {scores.size(), 4}, "boxes");
  const int64_t most = ReadScalar(call, 2, "max_output_size");
  Require(most >= 0, "max_output_size must not be negative, but is ", most);
  const double overlap = Setting(call, 3, "iou_threshold", 0);
  const double score = Setting(call, 4, "score_threshold", std::nextafter(-INFINITY, 0.0f));
  const double sigma = Setting(call, 5, "soft_nms_sigma", 0);
  Require(overlap >= 0 && overlap <= 1, "iou_threshold must be in [0, 1], but is ", overlap);
  Require(sigma >= 0, "soft_nms_sigma must not be negative, but is ", sigma);

  const DType f32 = DType::kFloat32, i32 = DType::kInt32;
  const int64_t limit = std::min(most, scores.size());
  Routine routine;
  routine.file = "non_max_suppression";
  routine.entry = "suppress";
  routine.inputs = {Widen(boxes),
                    Stack({Scalar(overlap, f32), Scalar(score, f32), Scalar(sigma, f32)}, 0)};
  routine.outputs = {Widen(scores), Zeros({limit}, i32), Zeros({limit}, f32), {i32, {}}};
  routine.sizes = {scores.size(), limit};
  routine.items = 1;
  routine.cooperative = true;
  const Values out = Run(routine);

  const bool pads = call.num_outputs() > 1 && call.BoolAttr("pad_to_max_output_size");
  const int64_t size = pads ? most : call.Read(out[3])[0];
  Values results = {PadAxis(out[1], 0, 0, size - limit)};
  if (call.num_outputs() == 3) results.push_back(PadAxis(out[2], 0, 0, size - limit));
  if (call.num_outputs() > 1) results.push_back(out[3]);
  return results;
}

TF_OPENCL_REGISTER_OPS {
  const auto add = [](const char* name) -> OpSpec& {
    return Register(name, NonMaxSuppression)
        .ReadsDevice()
        .Host({"max_output_size", "iou_threshold"});
  };
  add("NonMaxSuppressionV2");
  add("NonMaxSuppressionV3").Host({"score_threshold"});
  add("NonMaxSuppressionV4").Host({"score_threshold"});
  add("NonMaxSuppressionV5").Host({"score_threshold", "soft_nms_sigma"});
}

}  // namespace
}  // namespace tf_opencl::ops
