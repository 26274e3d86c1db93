// Non-max suppression, of which each version adds inputs and outputs to the one before, and the
// proposals that are built on it.

#include <algorithm>
#include <cmath>

#include "cc/ir/sort.h"
#include "cc/ops/array/indexing.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

double Setting(OpCall& call, int index, const char* name, double otherwise) {
  if (index >= call.num_inputs()) return otherwise;
  RequireRank(call.Input(index), 0, name);
  return call.Float(index);
}

// Working memory, and then the boxes chosen, their scores and their number.
Values Suppress(const Value& boxes, const Value& scores, int64_t limit, double overlap,
                double score, double sigma) {
  const DType f32 = DType::kFloat32, i32 = DType::kInt32;
  Routine routine;
  routine.file = "non_max_suppression";
  routine.inputs = {Widen(boxes),
                    Stack({Scalar(overlap, f32), Scalar(score, f32), Scalar(sigma, f32)}, 0)};
  routine.outputs = {Widen(scores), Zeros({limit}, i32), Zeros({limit}, f32), {i32, {}}};
  routine.entry = static_cast<float>(sigma) > 0 ? "soften" : "suppress";
  if (routine.entry == "suppress") {
    const Sorted best = Sort(Widen(scores), Order::kDescending);
    routine.inputs = {Take(routine.inputs[0], best.positions, 0), routine.inputs[1], best.keys,
                      Cast(best.positions, i32)};
    routine.outputs[0] = {f32, {limit, 4}};
  }
  routine.sizes = {scores.size(), limit};
  routine.items = 1;
  routine.cooperative = true;
  return Run(routine);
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

  const int64_t limit = std::min(most, scores.size());
  const Values out = Suppress(boxes, scores, limit, overlap, score, sigma);

  const bool pads = call.num_outputs() > 1 && call.BoolAttr("pad_to_max_output_size");
  const int64_t size = pads ? most : call.Read(out[3])[0];
  Values results = {PadAxis(out[1], 0, 0, size - limit)};
  if (call.num_outputs() == 3) results.push_back(PadAxis(out[2], 0, 0, size - limit));
  if (call.num_outputs() > 1) results.push_back(out[3]);
  return results;
}

// Moves and scales anchors [n, 4], and clips them to an image of `size`. Boxes are y, x, y, x.
Value DecodeBoxes(const Value& anchors, const Value& deltas, const Value& size) {
  const double largest_growth = std::log(1000.0 / 16);
  const auto half = [](const Value& boxes, int which) { return SliceAxis(boxes, 1, 2 * which, 2); };
  const Value sides = half(anchors, 1) - half(anchors, 0);
  const Value centre = half(anchors, 0) + sides * (half(deltas, 0) + 0.5);
  const Value reach = 0.5 * sides * Exp(Minimum(half(deltas, 1), largest_growth));
  return Concat(
      {Maximum(Minimum(centre - reach, size), 0), Maximum(Minimum(centre + reach, size), 0)}, 1);
}

// The region proposals of Faster R-CNN.
Results Proposals(OpCall& call) {
  const Value scores = call.Input(0), deltas = call.Input(1), info = call.Input(2);
  RequireRank(scores, 4, "scores");
  const int64_t images = scores.dim(0), count = NumElements(SubDims(scores.shape(), 1));
  RequireShape(deltas, WithDim(scores.shape(), 3, 4 * scores.dim(3)), "bbox_deltas");
  RequireShape(info, {images, 5}, "image_info");
  RequireShape(call.Input(3), SubDims(deltas.shape(), 1), "anchors");
  const double overlap = Setting(call, 4, "nms_threshold", 0),
               least = Setting(call, 6, "min_size", 0);
  const int64_t before = ReadScalar(call, 5, "pre_nms_topn"), after = call.IntAttr("post_nms_topn");
  Require(overlap >= 0 && overlap <= 1, "nms_threshold must be in [0, 1], but is ", overlap);
  Require(before > 0 && after > 0, "pre_nms_topn and post_nms_topn must be positive");
  if (scores.size() == 0)
    return {Zeros({images, after, 4}, scores.dtype()), Zeros({images, after}, scores.dtype())};

  const Sorted best =
      Sort(Reshape(scores, {images, count}), Order::kDescending, std::min(before, count));
  const int64_t limit = std::min({before, after, count});
  Values regions, chances;
  for (int64_t i = 0; i < images; ++i) {
    const auto picked = [&](const Value& boxes) {
      return Take(Reshape(boxes, {count, 4}), Pick(best.positions, 0, i), 0);
    };
    const Value facts = Pick(info, 0, i);  // The height, the width and the scale.
    const Value boxes =
        DecodeBoxes(picked(call.Input(3)), picked(Pick(deltas, 0, i)), SliceAxis(facts, 0, 0, 2));
    const Value side = Min(SliceAxis(boxes, 1, 2, 2) - SliceAxis(boxes, 1, 0, 2), {1});
    const Value is_large = side >= Scalar(least, side.dtype()) * Pick(facts, 0, 2);
    const Values out = Suppress(boxes, Select(is_large, Pick(best.keys, 0, i), -INFINITY), limit,
                                overlap, -INFINITY, 0);
    regions.push_back(Take(boxes, Select(Iota({limit}, 0) < out[3], out[1], -1), 0));
    chances.push_back(out[2]);
  }
  return {PadAxis(Stack(regions, 0), 1, 0, after - limit),
          PadAxis(Stack(chances, 0), 1, 0, after - limit)};
}

TF_OPENCL_REGISTER_OPS {
  Register("GenerateBoundingBoxProposals", Proposals)
      .Host({"nms_threshold", "pre_nms_topn", "min_size"});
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
