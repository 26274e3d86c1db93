// The Fourier transforms, one axis at a time.

#include <algorithm>
#include <string>

#include "cc/ops/linalg/fourier.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

Value TransformAll(Value x, const Dims& axes, Direction direction) {
  for (const int64_t axis : axes) x = Transform(x, axis, direction);
  return x;
}

// The axes to transform, and the length of each in the signal.
struct Extent {
  Dims axes;
  Dims lengths;

  // `shape` with these lengths. A real signal's spectrum keeps half of the last.
  Dims Apply(Dims shape, bool is_halved) const {
    for (size_t i = 0; i < axes.size(); ++i) shape[axes[i]] = lengths[i];
    if (is_halved && lengths.back() > 0) shape[axes.back()] = lengths.back() / 2 + 1;
    return shape;
  }
};

// For the ops that take their axes as an input.
constexpr int kAnyRank = 0;

Extent ReadExtent(OpCall& call, int rank) {
  const Value x = call.Input(0);
  Extent extent;
  if (rank == kAnyRank) {
    RequireRank(call.Input(2), 1, "axes");
    for (const int64_t axis : call.Ints(2)) {
      const int64_t own = NormalizeAxis(axis, x.rank());
      Require(std::count(extent.axes.begin(), extent.axes.end(), own) == 0, "axis ", axis,
              " is named twice");
      extent.axes.push_back(own);
    }
    Require(!extent.axes.empty(), "axes must not be empty");
  } else {
    RequireMinRank(x, rank, "input");
    extent.axes = AxisRange(x.rank() - rank, x.rank());
  }
  if (call.num_inputs() == 1) return {extent.axes, SubDims(x.shape(), -rank)};
  RequireShape(call.Input(1), {static_cast<int64_t>(extent.axes.size())}, "fft_length");
  extent.lengths = call.Ints(1);
  for (const int64_t length : extent.lengths) {
    Require(length >= 0, "fft_length must not be negative, but is ", extent.lengths);
  }
  return extent;
}

// Crops `x`, or pads it with zeros.
Value Resize(const Value& x, const Dims& shape) {
  Dims after;
  for (int axis = 0; axis < x.rank(); ++axis) after.push_back(shape[axis] - x.dim(axis));
  return Pad(x, Dims(x.rank(), 0), after);
}

void RequireLongEnough(const Value& x, const Dims& shape) {
  for (int axis = 0; axis < x.rank(); ++axis) {
    Require(x.dim(axis) == 0 || x.dim(axis) >= shape[axis], "input dimension ", axis,
            " must have a length of at least ", shape[axis], ", but has ", x.dim(axis));
  }
}

Value ComplexFft(OpCall& call, const Extent& extent, Direction direction) {
  const Value x = Resize(call.Input(0), extent.Apply(call.Input(0).shape(), false));
  return x.size() == 0 ? x : TransformAll(x, extent.axes, direction);
}

Value Fft(OpCall& call, const Extent& extent) {
  return ComplexFft(call, extent, Direction::kForward);
}

Value Ifft(OpCall& call, const Extent& extent) {
  return ComplexFft(call, extent, Direction::kInverse);
}

Value Rfft(OpCall& call, const Extent& extent) {
  const Value x = call.Input(0);
  const DType dtype = call.OutputType(0);
  const Dims signal = extent.Apply(x.shape(), false), spectrum = extent.Apply(x.shape(), true);
  RequireLongEnough(x, signal);
  if (x.size() == 0 || NumElements(signal) == 0) return Zeros(spectrum, dtype);
  const Value y = TransformReal(Resize(x, signal), extent.axes.back());
  return TransformAll(y, SubDims(extent.axes, 0, -1), Direction::kForward);
}

Value Irfft(OpCall& call, const Extent& extent) {
  const Value x = call.Input(0);
  const DType dtype = call.OutputType(0);
  const Dims signal = extent.Apply(x.shape(), false), spectrum = extent.Apply(x.shape(), true);
  RequireLongEnough(x, spectrum);
  if (x.size() == 0 || NumElements(signal) == 0) return Zeros(signal, dtype);
  const int axis = extent.axes.back();
  const Value half =
      TransformAll(Resize(x, spectrum), SubDims(extent.axes, 0, -1), Direction::kInverse);
  return InvertReal(half, axis, signal[axis]);
}

void RegisterRanks(const std::string& name, Value (*transform)(OpCall&, const Extent&),
                   bool is_real) {
  const auto add = [&](const char* suffix, int rank) -> OpSpec& {
    return Register(name + suffix,
                    [=](OpCall& call) { return transform(call, ReadExtent(call, rank)); })
        .Where([=](const OpSpec::TypeChoice& types) {
          return !is_real || types.at("Treal") == RealType(types.at("Tcomplex"));
        });
  };
  for (OpSpec* spec : {&add("", 1), &add("2D", 2), &add("3D", 3)}) {
    if (is_real) spec->Host({"fft_length"});
  }
  add("ND", kAnyRank).Host({"fft_length", "axes"});
}

TF_OPENCL_REGISTER_OPS {
  RegisterRanks("FFT", Fft, /*is_real=*/false);
  RegisterRanks("IFFT", Ifft, /*is_real=*/false);
  RegisterRanks("RFFT", Rfft, /*is_real=*/true);
  RegisterRanks("IRFFT", Irfft, /*is_real=*/true);
}

}  // namespace
}  // namespace tf_opencl::ops
