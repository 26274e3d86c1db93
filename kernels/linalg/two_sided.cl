// What the eigenvalue and singular value routines share. Reflectors from both sides leave a real
// diagonal d and one more band e; sweeps of plane rotations then drive e to zero. The matrices are
// n x n, and scaled so that their largest element is near 1.

#include "linalg/householder.cl"

// Convergence takes two or three sweeps for each value.
#define MAX_SWEEPS_PER_VALUE 30

// block = H block, with a lane for each of its columns.
void reflect_columns(__global const T* v, T tau, __global T* block, long rows, long columns,
                     long n) {
  FOR_LANE(j, 0, columns) {
    __global T* x = block + j * n;
    const T factor = times(tau, x[0] + strided_dot(v, x, 1, rows, 1));
    x[0] -= factor;
    for (long i = 1; i < rows; ++i) x[i] -= times(v[i], factor);
  }
  sync_lanes();
}

// block = block H^H for a square block, with a lane for each of its rows. `factors` is room for
// a number for each row.
void reflect_rows(__global const T* v, T tau, __global T* block, long size, long n,
                  __global T* factors) {
  FOR_LANE(i, 0, size) factors[i] = block[i];
  for (long j = 1; j < size; ++j) subtract_multiple(factors, block + j * n, -v[j], 0, size);
  for (long j = 0; j < size; ++j) {
    const T weight = conjugate(j == 0 ? tau : times(tau, v[j]));
    subtract_multiple(block + j * n, factors, weight, 0, size);
  }
  sync_lanes();
}

bool is_negligible(__global const REAL* d, __global const REAL* e, long k) {
  // NaN counts as negligible, which ends the sweeps.
  return !(fabs(e[k]) > EPSILON * ((fabs(d[k]) + fabs(d[k + 1])) / 2 + EPSILON));
}

// The last rows, from x to y <= `last`, that e still couples. y is 0 if there are none.
long2 coupled_rows(__global const REAL* d, __global const REAL* e, long last) {
  while (last > 0 && is_negligible(d, e, last - 1)) --last;
  long first = last;
  while (first > 0 && !is_negligible(d, e, first - 1)) --first;
  return (long2)(first, last);
}

// The eigenvalue of [a b; b c] that is nearer to c.
REAL wilkinson_shift(REAL a, REAL b, REAL c) {
  const REAL gap = (a - c) / 2;
  return b == 0 ? c : c - b * (b / (gap + copysign(hypot(gap, b), gap)));
}

// The cosine and sine that turn (x, y) into (length, 0).
REAL2 make_rotation(REAL x, REAL y, REAL* length) {
  *length = hypot(x, y);
  return *length == 0 ? (REAL2)((REAL)1, (REAL)0) : (REAL2)(x, y) / *length;
}

REAL2 rotated(REAL2 rotation, REAL x, REAL y) {
  return (REAL2)(rotation.x * x + rotation.y * y, rotation.x * y - rotation.y * x);
}

// Applies a sweep's rotations to neighbouring columns of z. Each lane keeps to its own rows.
void rotate_columns(__global const REAL2* rotations, long2 span, __global REAL* z, long rows) {
  for (long k = span.x; k < span.y; ++k) {
    const REAL2 rotation = rotations[k];
    __global REAL* left = z + k * rows;
    FOR_LANE(i, 0, rows) {
      const REAL2 pair = rotated(rotation, left[i], left[rows + i]);
      left[i] = pair.x;
      left[rows + i] = pair.y;
    }
  }
}
