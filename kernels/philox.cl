// Turns blocks of random bits into numbers exactly as TensorFlow's CPU kernels do. Each function
// returns one `lane` of a `group` of numbers: four of 32 bits or two of 64. The first argument only
// selects T, which is float or double.

#include "philox_block.cl"

uint FN(bits32)(T type, ulong key, ulong low, ulong high, ulong group, int lane) {
  return philox_lane(philox_block(key, low, high, group), lane);
}

ulong FN(bits64)(T type, ulong key, ulong low, ulong high, ulong group, int lane) {
  const uint2 pair = philox_pair(philox_block(key, low, high, group), lane);
  return upsample(pair.y, pair.x);
}

// The double in [0, 1) that two words stand for, as nearly as T can hold it.
T FN(fraction52)(uint2 words) {
  const T fraction = (T)upsample(words.x & 0xFFFFFu, words.y) * 0x1p-52f;
  return fraction < 1 ? fraction : 1 - FLT_EPSILON / 2;
}

T FN(fraction)(uint4 block, int lane) {
#if T_IS_DOUBLE
  return FN(fraction52)(philox_pair(block, lane));
#else
  return as_float((philox_lane(block, lane) & 0x7FFFFFu) | 0x3F800000u) - 1;
#endif
}

// Box and Muller's transform makes two normal numbers, 0 and 1, of two uniform ones.
T FN(box_muller)(T u, T v, int which) {
#if T_IS_DOUBLE
  const T radius = sqrt(-2 * log(fmax(u, 1e-7))), angle = 2 * M_PI * v;
#else
  // The CPU multiplies by pi in double precision. This constant is what a float misses of it.
  const T rest_of_pi = -8.742278e-8f;
  const T radius = sqrt(-2 * log(fmax(u, 1e-7f))), angle = 2 * fma(M_PI_F, v, rest_of_pi * v);
#endif
  T cosine;
  const T sine = sincos(angle, &cosine);
  return radius * (which == 0 ? sine : cosine);
}

T FN(normal_in_block)(uint4 block, int lane) {
  return FN(box_muller)(FN(fraction)(block, lane & ~1), FN(fraction)(block, lane | 1), lane & 1);
}

T FN(uniform)(T type, ulong key, ulong low, ulong high, ulong group, int lane) {
  return FN(fraction)(philox_block(key, low, high, group), lane);
}

T FN(normal)(T type, ulong key, ulong low, ulong high, ulong group, int lane) {
  return FN(normal_in_block)(philox_block(key, low, high, group), lane);
}

// A group owns 256 words for each of its lanes, and keeps the first numbers that are in range.
T FN(truncated_normal)(T type, ulong key, ulong low, ulong high, ulong group, int lane) {
  const int lanes = 16 / sizeof(T);
  for (ulong offset = group * lanes * 64;; ++offset) {
    const uint4 block = philox_block(key, low, high, offset);
    for (int i = 0; i < lanes; ++i) {
      const T x = FN(normal_in_block)(block, i);
      if (fabs(x) < 2 && lane-- == 0) return x;
    }
  }
}

// Marsaglia and Tsang's method (2000), on the blocks from `offset`. Whatever T is, a block yields
// two normal or two uniform doubles, of which the second is used first.
T FN(gamma)(T alpha, ulong key, ulong low, ulong high, ulong offset) {
  if (alpha == 1) return -log1p(-FN(fraction52)(philox_block(key, low, high, offset).zw));
  const T d = (alpha < 1 ? alpha + 1 : alpha) - (T)1 / 3;
  const T c = 1 / (3 * sqrt(d));
  uint4 normals = 0, uniforms = 0;
  int next_normal = 0, next_uniform = 0;
  bool accepted = false;
  T sample = 0;
  while (true) {
    T x = 0;
    if (!accepted) {
      if ((next_normal ^= 1)) normals = philox_block(key, low, high, offset++);
      x = FN(box_muller)(FN(fraction52)(normals.xy), FN(fraction52)(normals.zw), next_normal);
      if (c * x <= -1) continue;
    }
    if ((next_uniform ^= 1)) uniforms = philox_block(key, low, high, offset++);
    const T u = FN(fraction52)(philox_pair(uniforms, next_uniform));
    // An alpha below 1 was raised by 1, which one more uniform number makes up for.
    if (accepted) return sample * pow(u, 1 / alpha);

    const T t = c * x;
    sample = d * (1 + t) * (1 + t) * (1 + t);
    // The bound is d * (1 - v + log(v)) for v = (1 + t)^3, arranged to cancel less.
    accepted = u < 1 - 0.0331f * (x * x) * (x * x) ||
               log(u) < x * x / 2 + d * (3 * (log1p(t) - t) - t * t * (3 + t));
    if (accepted && !(alpha < 1)) return sample;
  }
}
