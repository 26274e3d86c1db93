// Colour spaces, and adjustments of hue, saturation and contrast.

#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

Value ThreeChannels(const OpCall& call, int least_rank, Code code) {
  const Value x = call.Input(0);
  RequireMinRank(x, least_rank, "input");
  if (x.dim(-1) != 3) Fail(code, "input must have 3 channels, but has shape ", x.shape());
  return x;
}

// Keeps the channel axis.
Value Channel(const Value& x, int channel) { return Widen(SliceAxis(x, -1, channel, 1)); }

Value Amount(const OpCall& call, const char* name) {
  RequireRank(call.Input(1), 0, name);
  return call.Input(1);
}

struct Hsv {
  explicit Hsv(const Value& rgb) {
    const Value red = Channel(rgb, 0), green = Channel(rgb, 1), blue = Channel(rgb, 2);
    value = Maximum(Maximum(red, green), blue);
    range = value - Minimum(Minimum(red, green), blue);
    saturation = Select(value > 0, range / value, 0);
    const Value sixths =
        Select(red == value, (green - blue) / range,
               Select(green == value, (blue - red) / range + 2, (red - green) / range + 4));
    hue = Select(range > 0, Select(sixths < 0, sixths + 6, sixths) / 6, 0);
  }

  Value hue, saturation, value, range;
};

// The fully saturated, fully bright colour of a hue in [0, 1].
Value PureColor(const Value& hue) {
  const Value sixths = hue * 6, channel = Iota({3}, 0);
  const Value ramp =
      Select(channel == 0, Abs(sixths - 3) - 1, 2 - Abs(sixths - Cast(2 * channel, hue.dtype())));
  return Clamp(ramp, 0, 1);
}

Value Rgb(const Value& hue, const Value& saturation, const Value& value) {
  return (1 - saturation + saturation * PureColor(hue)) * value;
}

Value RgbToHsv(OpCall& call) {
  const Hsv hsv(ThreeChannels(call, 1, Code::kFailedPrecondition));
  return Concat({hsv.hue, hsv.saturation, hsv.value}, -1);
}

Value HsvToRgb(OpCall& call) {
  const Value hsv = ThreeChannels(call, 1, Code::kFailedPrecondition);
  return Rgb(Channel(hsv, 0), Channel(hsv, 1), Channel(hsv, 2));
}

// Keeps the least and greatest channel and not the saturation, so negative pixels survive.
Value AdjustHue(OpCall& call) {
  const Hsv hsv(ThreeChannels(call, 3, Code::kInvalidArgument));
  const Value turned = hsv.hue + Amount(call, "delta");
  return hsv.value - hsv.range * (1 - PureColor(turned - Floor(turned)));
}

Value AdjustSaturation(OpCall& call) {
  const Hsv hsv(ThreeChannels(call, 3, Code::kInvalidArgument));
  return Rgb(hsv.hue, Clamp(hsv.saturation * Amount(call, "scale"), 0, 1), hsv.value);
}

Value AdjustContrast(OpCall& call) {
  const Value x = call.Input(0);
  RequireMinRank(x, 3, "input");
  const Value mean = Mean(x, {-3, -2}, kKeepDims);
  return (x - mean) * Amount(call, "contrast_factor") + mean;
}

TF_OPENCL_REGISTER_OPS {
  Register("RGBToHSV", RgbToHsv);
  Register("HSVToRGB", HsvToRgb);
  Register("AdjustHue", AdjustHue);
  Register("AdjustSaturation", AdjustSaturation);
  Register("AdjustContrastv2", AdjustContrast);
}

}  // namespace
}  // namespace tf_opencl::ops
