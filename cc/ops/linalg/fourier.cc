#include "cc/ops/linalg/fourier.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdio>
#include <optional>
#include <string>
#include <vector>

#include "cc/base/strings.h"
#include "cc/ops/linalg/routines.h"

namespace tf_opencl::ops {
namespace {

// A butterfly of this many points still fits a work-item's registers.
constexpr int64_t kMostRadix = 16;
constexpr size_t kMostStages = 5;
// What a group keeps in its scratch at most, and if it has the choice.
constexpr int64_t kMostBytes = 32 << 10, kUsualBytes = 16 << 10;
// Where a line's points lie apart, a group reads at least this much of neighbouring lines, and
// gains up to this much.
constexpr int64_t kLeastRun = 32, kFullRun = 128;

// Few and nearly equal factors of n > 1, none above `limit` but a prime, and the largest first,
// unless n has a large prime factor.
std::optional<Dims> Factors(int64_t n, int64_t limit) {
  Dims primes;
  for (const int64_t prime : {13, 11, 7, 5, 3, 2}) {
    for (; n % prime == 0; n /= prime) primes.push_back(prime);
  }
  if (n > 1) return std::nullopt;
  for (size_t count = 1;; ++count) {
    Dims factors(count, 1);
    for (const int64_t prime : primes) *std::min_element(factors.begin(), factors.end()) *= prime;
    std::sort(factors.rbegin(), factors.rend());
    if (factors[0] <= std::max(limit, primes[0])) return factors;
  }
}

// exp(-2 pi i k / n), exact at the quarter turns.
std::complex<double> Root(int64_t k, int64_t n) {
  constexpr std::complex<double> kQuarters[] = {{1, 0}, {0, -1}, {-1, 0}, {0, 1}};
  const double rest = static_cast<double>(4 * k % n) / n;
  return kQuarters[4 * k / n % 4] * std::polar(1.0, -M_PI_2 * rest);
}

// As kernels/fft/pass.cl wants them.
Value Twiddles(const Dims& radices, DType dtype) {
  const int64_t points = NumElements(radices), stages = radices.size();
  std::string bytes;
  const auto append = [&](auto root) {
    bytes.append(reinterpret_cast<const char*>(&root), sizeof root);
  };
  for (int64_t stage = 0, length = points; stage < stages; length /= radices[stage++]) {
    const int64_t rest = length / radices[stage];
    for (int64_t i = 0; i < points; ++i) {
      const auto root = rest > 1 ? Root(i / rest * (i % rest), length) : Root(i, 2 * points);
      NeedsFp64(dtype) ? append(root) : append(std::complex<float>(root));
    }
  }
  return Constant(bytes, dtype, {stages, points});
}

std::string Units(const Dims& radices, DType dtype) {
  std::string text = "{";
  for (const int64_t radix : radices) {
    text += "{";
    for (int64_t k = 0; k < radix; ++k) {
      for (const double part : {Root(k, radix).real(), Root(k, radix).imag()}) {
        char digits[32];
        std::snprintf(digits, sizeof digits, "%a", part);
        StrAppend(text, digits, NeedsFp64(dtype) ? "," : "f,");
      }
    }
    text += "},";
  }
  return text + "}";
}

// What the first pass does to the input, and the last to the output.
struct Ends {
  int64_t divisor = 1;
  // Vectors. The input is only as long as its weights and then padded, and the output is cropped.
  Value x_weights = {}, y_weights = {};
  // Pairs of samples are points. A real input without weights has them along its last axis, as a
  // real output does.
  bool gives_samples = false;
  // The complex side has the spectrum of the samples, not of their pairs. This takes a lone pass.
  bool untangles = false;
};

// The lines that a group transforms, and how far apart they lie in its scratch.
struct Tile {
  Tile(const Dims& radices, int64_t bytes, bool is_across) {
    const int64_t points = NumElements(radices), run = kFullRun / bytes;
    while (2 * lines * points * bytes <= (is_across && lines < run ? kMostBytes : kUsualBytes))
      lines *= 2;
    // Neighbouring lanes should meet different banks, whichever way they run.
    const int64_t length = radices[0] * (points / radices[0] | 1);
    pitch = is_across && lines < run ? RoundUp(length, run) + run / lines : length | 1;
  }

  int64_t lines = 1, pitch;
};

// One launch of kernels/fft/pass.cl, in a transform of length n.
Value Pass(const Value& x, int axis, int64_t n, int64_t done, int64_t points, Direction direction,
           const Ends& ends) {
  const bool is_first = done == 1, is_last = done * points == n, from_real = !IsComplex(x.dtype());
  const bool to_real = is_last && ends.gives_samples;
  const bool weighs_x = is_first && ends.x_weights, weighs_y = is_last && ends.y_weights;
  const DType dtype = from_real ? ComplexType(x.dtype()) : x.dtype();
  const int64_t inner = NumElements(SubDims(x.shape(), axis + 1)), width = n / points * inner;
  const int64_t lines = NumElements(SubDims(x.shape(), 0, axis)) * width;
  const int64_t y_length = to_real ? 2 * n : weighs_y ? ends.y_weights.size() : n + ends.untangles;
  // A lane that had a whole line of adjacent points would read far from its neighbours.
  Dims radices =
      *Factors(points, width > 1 ? kMostRadix : std::clamp<int64_t>(points / 2, 4, kMostRadix));
  const Tile tile(radices, SizeOf(dtype), /*is_across=*/width > 1);

  Routine routine = ScalarRoutine("fft/pass", "fft_pass", dtype,
                                  {{"POINTS", points},
                                   {"LINES", tile.lines},
                                   {"PITCH", tile.pitch},
                                   {"STAGES", radices.size()},
                                   {"READS_ACROSS", width > 1},
                                   {"WRITES_ACROSS", done * inner > 1},
                                   {"JOINS", !is_first},
                                   {"FROM_REAL", from_real},
                                   {"TO_REAL", to_real},
                                   {"UNTANGLES", from_real && ends.untangles},
                                   {"TANGLES", to_real && ends.untangles},
                                   {"WEIGHS_X", weighs_x},
                                   {"WEIGHS_Y", weighs_y}});
  routine.defines["UNITS"] = Units(radices, dtype);
  const Value none = Zeros({0}, dtype);
  routine.inputs = {x, Twiddles(radices, dtype), weighs_x ? ends.x_weights : none,
                    weighs_y ? ends.y_weights : none};
  routine.outputs = {{to_real ? RealType(dtype) : dtype, WithDim(x.shape(), axis, y_length)}};
  Cooperate(routine, PowerOfTwoWithin(tile.lines * points / (width > 1 ? 16 : 8), 32, 256),
            tile.lines * tile.pitch * SizeOf(dtype));
  radices.resize(kMostStages, 1);
  for (size_t i = 0; i < kMostStages; ++i)
    routine.defines[StrCat("RADIX_", i)] = StrCat(radices[i]);
  routine.sizes = {lines,
                   width,
                   inner,
                   done,
                   x.dim(axis),
                   y_length,
                   -static_cast<int>(direction),
                   is_last ? ends.divisor : 1};
  routine.items = CeilDiv(lines, tile.lines);
  return Run(routine)[0];
}

// The points of each pass for a length n, unless that is 1 or has a large prime factor.
std::optional<Dims> Passes(const Value& x, int axis, int64_t n) {
  const int64_t bytes = 2 * SizeOf(RealType(x.dtype()));
  const bool is_adjacent = NumElements(SubDims(x.shape(), axis + 1)) == 1;
  if (n == 1) return std::nullopt;
  return Factors(n, is_adjacent && n * bytes <= kMostBytes ? n : kMostBytes / kLeastRun);
}

Value RunPasses(Value x, int axis, const Dims& passes, Direction direction, const Ends& ends) {
  int64_t done = 1;
  for (const int64_t points : passes) {
    x = Pass(x, axis, NumElements(passes), done, points, direction, ends);
    done *= points;
  }
  return x;
}

// exp(i pi numerator / denominator), for int64 numerators.
Value Phase(const Value& numerator, int64_t denominator, Direction direction, DType dtype) {
  const Value half_turns =
      Cast(numerator, RealType(dtype)) / (static_cast<int>(direction) * denominator);
  return Complex(Builtin("cospi", {half_turns}), Builtin("sinpi", {half_turns}));
}

// The positions along `axis`, to broadcast against `x`.
Value Positions(const Value& x, int axis, int64_t count) {
  return Iota(WithDim(Dims(x.rank(), 1), axis, count), axis, DType::kInt64);
}

// A length from `least` on with small factors. Each is a program, so there are six to an octave.
int64_t SmoothLength(int64_t least) {
  int64_t best = NextPowerOfTwo(least);
  for (const int64_t odd : {3, 5, 9, 15, 25})
    best = std::min(best, odd * NextPowerOfTwo(CeilDiv(least, odd)));
  return best;
}

// Bluestein's algorithm: as 2jk = j^2 + k^2 - (j - k)^2, the first `count` sums of a transform of
// length n are a convolution with a chirp, which may be padded to a length with small factors. `x`
// may be real.
Value ChirpSums(const Value& x, int axis, int64_t count, Direction direction, int64_t divisor) {
  const int64_t n = x.dim(axis), padded = SmoothLength(n + count - 1);
  const auto chirp_at = [&](const Value& k) {
    return Phase(k * k % (2 * n), n, direction, x.dtype());
  };
  const Value chirp = chirp_at(Iota({n}, 0, DType::kInt64)), k = Iota({padded}, 0, DType::kInt64);
  const Value filter =
      Transform(Conj(chirp_at(Select(k < count, k, padded - k))), 0, Direction::kForward);
  const Dims passes = *Passes(x, axis, padded);
  const Value product = RunPasses(x, axis, passes, Direction::kForward, {1, chirp, filter});
  return RunPasses(product, axis, passes, Direction::kInverse,
                   {padded * divisor, {}, SliceAxis(chirp, 0, 0, count)});
}

// The sums of the transform, over `divisor`.
Value Sums(const Value& x, int axis, Direction direction, int64_t divisor) {
  if (x.dim(axis) == 1) return divisor == 1 ? x : Complex(Real(x) / divisor, Imag(x) / divisor);
  const std::optional<Dims> passes = Passes(x, axis, x.dim(axis));
  return passes ? RunPasses(x, axis, *passes, direction, {divisor})
                : ChirpSums(x, axis, x.dim(axis), direction, divisor);
}

// The passes for the pairs of n samples, if they can read or write those as they lie.
std::optional<Dims> PassesOverPairs(const Value& x, int axis, int64_t n) {
  return axis == x.rank() - 1 ? Passes(x, axis, n / 2) : std::nullopt;
}

// The spectrum of n samples from that of their n / 2 pairs, or the reverse, times two. `z` has the
// frequencies up to n / 2. The passes do this themselves where one suffices.
Value Untangled(const Value& z, int axis, Direction direction) {
  const int64_t pairs = z.dim(axis) - 1;
  const Value mirror = Conj(Reverse(z, {axis}));
  const Value twiddle =
      Phase(2 * Positions(z, axis, pairs + 1) + pairs, 2 * pairs, direction, z.dtype());
  return z + mirror + twiddle * (z - mirror);
}

}  // namespace

Value Transform(const Value& x, int axis, Direction direction) {
  return Sums(x, axis, direction, direction == Direction::kInverse ? x.dim(axis) : 1);
}

Value TransformReal(const Value& x, int axis) {
  constexpr Direction kForward = Direction::kForward;
  const int64_t n = x.dim(axis), pairs = n / 2;
  if (n % 2 == 1) {
    if (n > 1 && !Passes(x, axis, n)) return ChirpSums(x, axis, pairs + 1, kForward, 1);
    return SliceAxis(Transform(Cast(x, ComplexType(x.dtype())), axis, kForward), axis, 0,
                     pairs + 1);
  }
  const std::optional<Dims> passes = PassesOverPairs(x, axis, n);
  if (passes && passes->size() == 1) {
    return RunPasses(x, axis, *passes, kForward, {1, {}, {}, false, /*untangles=*/true});
  }
  const auto part = [&](int first) { return SliceAxis(x, axis, first, pairs, 2); };
  const Value z = passes ? RunPasses(x, axis, *passes, kForward, {2})
                         : Sums(Complex(part(0), part(1)), axis, kForward, 2);
  return Untangled(Concat({z, SliceAxis(z, axis, 0, 1)}, axis), axis, kForward);
}

Value InvertReal(const Value& spectrum, int axis, int64_t n) {
  constexpr Direction kInverse = Direction::kInverse;
  const int64_t pairs = n / 2;
  if (n % 2 == 1) {
    const Value mirror = Conj(Reverse(SliceAxis(spectrum, axis, 1, pairs), {axis}));
    return Real(Transform(Concat({spectrum, mirror}, axis), axis, kInverse));
  }
  const std::optional<Dims> passes = PassesOverPairs(spectrum, axis, n);
  const Ends ends = {n, {}, {}, /*gives_samples=*/true, passes && passes->size() == 1};
  if (ends.untangles) return RunPasses(spectrum, axis, *passes, kInverse, ends);
  const Value k = Positions(spectrum, axis, pairs + 1);
  const Value proper = Complex(Real(spectrum), Select((k == 0) | (k == pairs), 0, Imag(spectrum)));
  const Value packed = SliceAxis(Untangled(proper, axis, kInverse), axis, 0, pairs);
  if (passes) return RunPasses(packed, axis, *passes, kInverse, ends);
  const Value z = Sums(packed, axis, kInverse, n);
  return Reshape(Stack({Real(z), Imag(z)}, axis + 1), WithDim(spectrum.shape(), axis, n));
}

}  // namespace tf_opencl::ops
