// One pass of an FFT along the middle axis of [outer, n, inner]. It joins POINTS transforms of
// length `done` into one, in Stockham's order; a short transform is a single pass.
//
// A group has LINES lines of POINTS elements, which it transforms in up to five STAGES with the
// radices RADIX_0 and so on. A lane has one butterfly at a time, in registers. The first stage
// reads x, the last writes y, and in between the lines lie in scratch, PITCH apart. Neighbouring
// lanes have neighbouring lines if READS_ACROSS or WRITES_ACROSS is set, and else neighbouring
// points.
//
// `twiddles` has POINTS entries for each stage, and UNITS the roots of unity of each radix. The
// inverse is the conjugate of the transform of the conjugate, for which `sign` is -1.
//
// With FROM_REAL, x is real, and each pair of samples is a point. With UNTANGLES, the spectrum of
// the samples is then found from that of the pairs, by the last stage's twiddles. TO_REAL and
// TANGLES are the reverse.
//
// With WEIGHS_X, x has only `x_length` of the n points; the rest are zeros. They are multiplied by
// `x_weights`, and real ones are not paired. WEIGHS_Y does the same for y.

#include "linalg/group.cl"
// Intel's other chips choose subgroups that fit.
#if FAMILY_LANES == 16
#include "routines/registers.cl"
#endif

#define BEFORE(stage)                                                                  \
  ((stage > 0 ? RADIX_0 : 1) * (stage > 1 ? RADIX_1 : 1) * (stage > 2 ? RADIX_2 : 1) * \
   (stage > 3 ? RADIX_3 : 1) * (stage > 4 ? RADIX_4 : 1))
// How far apart the points of a stage's butterflies lie. An odd distance spreads them over the
// banks.
#define DISTANCE(stage) (POINTS / BEFORE(stage + 1) | (stage == 0))
#define SAMPLE_TWIDDLE(k) pass->twiddles[(STAGES - 1) * POINTS + k]

#if FROM_REAL
#define IN REAL
#define WEIGHED(x, weight) ((x) * (weight))
#else
#define IN T
#define WEIGHED times
#endif
#if TO_REAL
#define OUT REAL
#else
#define OUT T
#endif

__constant REAL units[STAGES][32] = UNITS;

typedef struct {
  __global const IN* x;
  __global const T* twiddles;
  __global const T *x_weights, *y_weights;
  __global T* y;
  SCRATCH T* scratch;
  idx first_line, lines;
  uidx width;  // n / POINTS * inner.
  uidx inner, done, x_length, y_length;
  REAL sign, scale;
} Pass;

// Each stage works in place, so a frequency lies where its digits, reversed, point.
INLINE int place_of(uint k) {
  return k % RADIX_0 * DISTANCE(0) + k / BEFORE(1) % RADIX_1 * DISTANCE(1) +
         k / BEFORE(2) % RADIX_2 * DISTANCE(2) + k / BEFORE(3) % RADIX_3 * DISTANCE(3) +
         k / BEFORE(4) % RADIX_4 * DISTANCE(4);
}

INLINE T times_minus_i(T x) { return (T)(x.y, -x.x); }

INLINE T turn(uidx numerator, uidx denominator) {
  const REAL half_turns = -2 * (REAL)numerator / denominator;
  return (T)(cospi(half_turns), sinpi(half_turns));
}

// Reads the points j, j + POINTS / RADIX_0, ... of a line.
INLINE void read_points(const Pass* pass, uidx line, int j, T* v) {
  enum { kStep = POINTS / RADIX_0 };
  const uidx width = READS_ACROSS ? pass->width : 1, within = line % width;
  const uidx size = WEIGHS_X ? pass->x_length * pass->inner : (POINTS + TANGLES) * width;
  const idx at = line / width * size + within + j * width;
  UNROLLED(q, 0, RADIX_0) {
#if WEIGHS_X
    const uidx i = within / pass->inner + (j + q * kStep) * (width / pass->inner);
    v[q] = i < pass->x_length ? WEIGHED(pass->x[at + q * kStep * width], pass->x_weights[i]) : (T)0;
#elif FROM_REAL
    v[q] = vload2(at + q * kStep * width, pass->x);
#else
    v[q] = pass->x[at + q * kStep * width];
#endif
#if TANGLES
    const int k = j + q * kStep;
    T mirror = conjugate(pass->x[at - j + POINTS - k]);
    if (k == 0) v[q].y = mirror.y = 0;
    const T twiddle = conjugate(SAMPLE_TWIDDLE(k));
    v[q] = v[q] + mirror - times_minus_i(times(twiddle, v[q] - mirror));
#endif
    v[q].y *= pass->sign;
  }
#if JOINS
  // Every twiddle is a product of a few exact ones.
  const uidx frequency = within / pass->inner % pass->done, length = pass->done * POINTS;
  T turns[RADIX_0];
  turns[0] = turn(j * frequency, length);
  UNROLLED(bit, 0, 4) {
    if (1 << bit >= RADIX_0) continue;
    const T factor = turn((kStep << bit) * frequency, length);
    UNROLLED(q, 0, RADIX_0) if (q >> bit == 1) turns[q] = times(turns[q - (1 << bit)], factor);
  }
  UNROLLED(q, 0, RADIX_0) v[q] = times(v[q], turns[q]);
#endif
}

// Writes the frequencies k, k + POINTS / RADIX, ... of a line, where RADIX is the last stage's.
INLINE void write_points(const Pass* pass, uidx line, int k, const T* v) {
  enum { kStep = BEFORE(STAGES - 1) };
  const uidx width = WRITES_ACROSS ? pass->done * pass->inner : 1, within = line % width;
  const uidx size = WEIGHS_Y ? pass->y_length * pass->inner : POINTS * width;
  __global T* y = pass->y + line / width * size + within + k * width;
  UNROLLED(p, 0, POINTS / kStep) {
    const T point = v[p] * (T)(pass->scale, pass->sign * pass->scale);
#if WEIGHS_Y
    const uidx i = within / pass->inner + (k + p * kStep) * pass->done;
    if (i < pass->y_length) y[p * kStep * width] = times(point, pass->y_weights[i]);
#else
    y[p * kStep * width] = point;
#endif
  }
}

#define STAGE 0
#include "fft/stage.cl"
#define STAGE 1
#include "fft/stage.cl"
#define STAGE 2
#include "fft/stage.cl"
#define STAGE 3
#include "fft/stage.cl"
#define STAGE 4
#include "fft/stage.cl"

// A lane has the frequencies k and POINTS - k.
INLINE void untangle(const Pass* pass) {
  enum { kPairs = POINTS / 2 + 1 };
#pragma unroll 4
  for (uint t = LANE; t < LINES * kPairs; t += GROUP_SIZE) {
    const int k = t % kPairs, own = t / kPairs;
    if (pass->first_line + own >= pass->lines) break;
    SCRATCH const T* line = pass->scratch + own * PITCH;
    const T a = line[place_of(k)] / 2, b = conjugate(line[place_of(POINTS - k)]) / 2;
    const T odd = times_minus_i(times(SAMPLE_TWIDDLE(k), a - b));
    __global T* y = pass->y + (pass->first_line + own) * (POINTS + 1);
    y[POINTS - k] = conjugate(a + b - odd);
    y[k] = a + b + odd;
  }
}

INLINE void fft_pass(long item, __global const IN* x, __global const T* twiddles,
                     __global const T* x_weights, __global const T* y_weights, __global OUT* y,
                     long lines, long width, long inner, long done, long x_length, long y_length,
                     long sign, long divisor, SCRATCH void* scratch) {
  const Pass pass = {x,
                     twiddles,
                     x_weights,
                     y_weights,
                     (__global T*)y,
                     (SCRATCH T*)scratch,
                     item * LINES,
                     lines,
                     width,
                     inner,
                     done,
                     x_length,
                     y_length,
                     sign,
                     1 / (REAL)divisor};
  stage_0(&pass);
#if STAGES > 1
  stage_1(&pass);
#endif
#if STAGES > 2
  stage_2(&pass);
#endif
#if STAGES > 3
  stage_3(&pass);
#endif
#if STAGES > 4
  stage_4(&pass);
#endif
#if UNTANGLES
  untangle(&pass);
#endif
}
