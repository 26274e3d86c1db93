#include "cc/ops/image/resampling.h"

#include <algorithm>
#include <cctype>
#include <cfloat>
#include <cmath>

#include "cc/base/error.h"

namespace tf_opencl::ops {
namespace {

// Input pixels for each output pixel.
float Step(const ResizedAxis& axis) {
  Require(!(axis.align_corners && axis.half_pixel_centers),
          "If half_pixel_centers is True, align_corners must be False.");
  const int64_t ends = axis.align_corners && axis.input > 1 && axis.output > 1;
  return (axis.input - ends) / static_cast<float>(axis.output - ends);
}

// On a scale where input pixels lie at the integers.
float SamplePoint(const ResizedAxis& axis, int64_t position) {
  return axis.half_pixel_centers ? (position + 0.5f) * Step(axis) - 0.5f : position * Step(axis);
}

int32_t Inside(double position, int64_t size) {
  return static_cast<int32_t>(std::clamp(position, 0.0, size - 1.0));
}

// Beyond this length float32 can't tell positions apart, and the table would fill the host's
// memory.
Resampling EmptyRows(int64_t count) {
  constexpr int64_t kLongest = 1 << 24;
  if (count > kLongest) {
    Fail(Code::kUnimplemented, "an image's side is ", count, ", but at most ", kLongest,
         " is supported");
  }
  return Resampling(count);
}

template <typename TapsOf>
Resampling Tabulate(int64_t outputs, TapsOf taps_of) {
  Resampling resampling = EmptyRows(outputs);
  for (int64_t position = 0; position < outputs; ++position) {
    resampling[position] = taps_of(position);
  }
  return resampling;
}

std::vector<Tap> Normalized(std::vector<Tap> taps) {
  float total = 0;
  for (const Tap& tap : taps) total += tap.weight;
  if (std::abs(total) < 1000 * FLT_MIN) return {};
  for (Tap& tap : taps) tap.weight *= 1 / total;
  return taps;
}

// Mitchell and Netravali's family of cubics. Keys's cubic with the parameter a has b = 0, c = -a.
double Cubic(double distance, double b, double c) {
  const double x = distance;
  if (x >= 2) return 0;
  if (x < 1) return (((12 - 9 * b - 6 * c) * x + (12 * b + 6 * c - 18)) * x * x + 6 - 2 * b) / 6;
  return (x - 2) * (x - 2) * (2 * b + 6 * c - (b + 6 * c) * x) / 6;
}

template <int kRadius>
double Lanczos(double distance) {
  if (distance > kRadius) return 0;
  if (distance <= 1e-3) return 1;
  const double angle = M_PI * distance;
  return kRadius * std::sin(angle) * std::sin(angle / kRadius) / (angle * angle);
}

struct Kernel {
  const char* name;
  float radius;
  double (*weight)(double distance);
};

constexpr Kernel kKernels[] = {
    {"lanczos1", 1, Lanczos<1>},
    {"lanczos3", 3, Lanczos<3>},
    {"lanczos5", 5, Lanczos<5>},
    {"gaussian", 1.5, [](double x) { return x < 1.5 ? std::exp(-2 * x * x) : 0; }},
    {"box", 1, [](double x) { return x == 0.5 ? 0.5 : double(x < 0.5); }},
    {"triangle", 1, [](double x) { return std::max(1 - x, 0.0); }},
    {"keyscubic", 2, [](double x) { return Cubic(x, 0, 0.5); }},
    {"mitchellcubic", 2, [](double x) { return Cubic(x, 1.0 / 3, 1.0 / 3); }},
};

const Kernel& KernelNamed(std::string name) {
  for (char& letter : name) letter = std::tolower(static_cast<unsigned char>(letter));
  for (const Kernel& kernel : kKernels) {
    if (name == kernel.name) return kernel;
  }
  Fail(Code::kInvalidArgument, "Unrecognized kernel type: ", name);
}

}  // namespace

Resampling NearestResampling(const ResizedAxis& axis) {
  return Tabulate(axis.output, [&](int64_t position) -> std::vector<Tap> {
    const float point = (position + (axis.half_pixel_centers ? 0.5f : 0.0f)) * Step(axis);
    return {{Inside(axis.align_corners ? std::round(point) : std::floor(point), axis.input), 1}};
  });
}

Resampling BilinearResampling(const ResizedAxis& axis) {
  return Tabulate(axis.output, [&](int64_t position) -> std::vector<Tap> {
    const float point = SamplePoint(axis, position), fraction = point - std::floor(point);
    return {{Inside(std::floor(point), axis.input), 1 - fraction},
            {Inside(std::ceil(point), axis.input), fraction}};
  });
}

// With half-pixel centres the taps beyond the edge are dropped. Without, the edge is repeated.
Resampling BicubicResampling(const ResizedAxis& axis) {
  // The CPU looks its weights up in a table of this resolution.
  constexpr float kSteps = 1024;
  return Tabulate(axis.output, [&](int64_t position) {
    const float point = SamplePoint(axis, position);
    const double pixel = std::floor(point);
    const double fraction = std::rint((point - std::floor(point)) * kSteps) / kSteps;
    std::vector<Tap> taps;
    for (int offset = -1; offset <= 2; ++offset) {
      const int32_t source = Inside(pixel + offset, axis.input);
      if (axis.half_pixel_centers && source != pixel + offset) continue;
      const double sharpness = axis.half_pixel_centers ? 0.5 : 0.75;
      taps.push_back({source, float(Cubic(std::abs(offset - fraction), 0, sharpness))});
    }
    return axis.half_pixel_centers ? Normalized(taps) : taps;
  });
}

Resampling AreaResampling(const ResizedAxis& axis) {
  const float step = Step(axis);
  return Tabulate(axis.output, [&](int64_t position) {
    const double begin = position * step, end = (position + 1) * step;
    std::vector<Tap> taps;
    for (double pixel = std::floor(begin); pixel < end; ++pixel) {
      const bool within_pixel = pixel < begin && end < pixel + 1;
      const double share = (std::min(pixel + 1, end) - std::max(pixel, begin)) / step;
      taps.push_back({Inside(pixel, axis.input), within_pixel ? 1 : float(share)});
    }
    return taps;
  });
}

Resampling KernelResampling(int64_t input, int64_t output, float scale, float translation,
                            const std::string& kernel_name, bool antialias) {
  const Kernel& kernel = KernelNamed(kernel_name);
  const float step = 1.0 / scale, origin = -step * translation;
  // Shrinking without aliasing needs a kernel as much wider as the image gets narrower.
  const float stretch = antialias ? std::max(step, 1.0f) : 1, reach = kernel.radius * stretch;
  return Tabulate(output, [&](int64_t position) {
    const float point = (position + 0.5f) * step + origin;
    std::vector<Tap> taps;
    if (!(point >= 0 && point <= input && std::isfinite(reach))) return taps;
    const int32_t last = Inside(std::floor(point + reach - 0.5f), input);
    for (int32_t pixel = Inside(std::ceil(point - reach - 0.5f), input); pixel <= last; ++pixel) {
      const float distance = std::abs((pixel + 0.5f - point) * (1 / stretch));
      taps.push_back({pixel, float(kernel.weight(distance))});
    }
    return Normalized(taps);
  });
}

Resampling Transposed(const Resampling& resampling, int64_t input) {
  Resampling transposed = EmptyRows(input);
  for (size_t position = 0; position < resampling.size(); ++position) {
    for (const Tap& tap : resampling[position]) {
      if (tap.weight == 0) continue;
      std::vector<Tap>& taps = transposed[tap.source];
      // At an edge, several taps of one position fall on the same pixel.
      if (taps.empty() || taps.back().source != int32_t(position)) {
        taps.push_back({int32_t(position), 0});
      }
      taps.back().weight += tap.weight;
    }
  }
  return transposed;
}

}  // namespace tf_opencl::ops
