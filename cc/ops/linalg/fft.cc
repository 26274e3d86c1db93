// Fourier transforms of any length, one axis at a time, in O(n log n).

#include <algorithm>
#include <optional>
#include <string>

#include "cc/ops/linalg/factorizations.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

// The sign of the exponent.
enum Direction { kForward = -1, kInverse = 1 };

// exp(i pi numerator / denominator), for int64 numerators.
Value Phase(const Value& numerator, int64_t denominator, Direction direction, DType dtype) {
  const Value half_turns = Cast(numerator, RealType(dtype)) / (direction * denominator);
  return Complex(Builtin("cospi", {half_turns}), Builtin("sinpi", {half_turns}));
}

// The passes for a length, unless it has a large prime factor.
std::optional<Dims> Radices(int64_t n) {
  Dims radices;
  for (const int64_t radix : {4, 2, 3, 5, 7}) {
    for (; n % radix == 0; n /= radix) radices.push_back(radix);
  }
  return n == 1 ? std::optional(radices) : std::nullopt;
}

Value Transform(Value x, int axis, Direction direction);

// Bluestein's algorithm: as 2jk = j^2 + k^2 - (j - k)^2, the transform is a convolution with a
// chirp, which may be padded to a power of two.
Value ChirpTransform(const Value& x, int axis, Direction direction) {
  const int64_t n = x.dim(axis), padded = NextPowerOfTwo(2 * n - 1);
  const auto chirp_at = [&](const Value& k) {
    return Phase(k * k % (2 * n), n, direction, x.dtype());
  };
  const Dims line = WithDim(Dims(x.rank(), 1), axis, padded);
  const Value k = Iota(line, axis, DType::kInt64);
  const Value cyclic_chirp = Materialize(chirp_at(Minimum(k, padded - k)));
  const Value chirp = SliceAxis(cyclic_chirp, axis, 0, n);
  const Value product = Transform(PadAxis(x * chirp, axis, 0, padded - n), axis, kForward) *
                        Transform(Conj(cyclic_chirp), axis, kForward);
  const Value scale = Scalar(1.0 / padded, RealType(x.dtype()));
  return SliceAxis(Transform(product, axis, kInverse), axis, 0, n) * (chirp * scale);
}

// The sums of the discrete Fourier transform, not divided by the length.
Value Transform(Value x, int axis, Direction direction) {
  const int64_t n = x.dim(axis);
  const std::optional<Dims> radices = Radices(n);
  if (!radices) return ChirpTransform(x, axis, direction);
  const Value roots = Materialize(Phase(2 * Iota({n}, 0, DType::kInt64), n, direction, x.dtype()));
  int64_t done = 1;
  for (const int64_t radix : *radices) {
    Routine pass = ScalarRoutine("fft", "fft_pass", x.dtype());
    pass.defines["RADIX"] = std::to_string(radix);
    pass.inputs = {x, roots};
    pass.outputs = {{x.dtype(), x.shape()}};
    pass.sizes = {n, NumElements(SubDims(x.shape(), axis + 1)), done};
    pass.items = x.size() / radix;
    x = Run(pass)[0];
    done *= radix;
  }
  return x;
}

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

Value Fft(OpCall& call, const Extent& extent) { return ComplexFft(call, extent, kForward); }

Value Ifft(OpCall& call, const Extent& extent) {
  const Value y = ComplexFft(call, extent, kInverse);
  const int64_t count = NumElements(extent.lengths);
  return Complex(Real(y) / count, Imag(y) / count);
}

Value Rfft(OpCall& call, const Extent& extent) {
  const Value x = call.Input(0);
  const DType dtype = call.OutputType(0);
  const Dims signal = extent.Apply(x.shape(), false), spectrum = extent.Apply(x.shape(), true);
  RequireLongEnough(x, signal);
  if (x.size() == 0 || NumElements(signal) == 0) return Zeros(spectrum, dtype);
  const Value y = Transform(Cast(Resize(x, signal), dtype), extent.axes.back(), kForward);
  return TransformAll(Resize(y, spectrum), SubDims(extent.axes, 0, -1), kForward);
}

Value Irfft(OpCall& call, const Extent& extent) {
  const Value x = call.Input(0);
  const DType dtype = call.OutputType(0);
  const Dims signal = extent.Apply(x.shape(), false), spectrum = extent.Apply(x.shape(), true);
  RequireLongEnough(x, spectrum);
  if (x.size() == 0 || NumElements(signal) == 0) return Zeros(signal, dtype);
  const int axis = extent.axes.back();
  const Value half = TransformAll(Resize(x, spectrum), SubDims(extent.axes, 0, -1), kInverse);
  const Value mirror =
      Conj(Reverse(SliceAxis(half, axis, 1, signal[axis] - spectrum[axis]), {axis}));
  return Real(Transform(Concat({half, mirror}, axis), axis, kInverse)) /
         NumElements(extent.lengths);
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
