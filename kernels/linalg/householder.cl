// Householder reflectors, H = I - tau v v^H. The first element of v is 1 and is not stored.

#include "linalg/group.cl"

// The sum of conj(a[i]) b[i] over i = begin, begin + step, ... below `end`.
T strided_dot(__global const T* a, __global const T* b, long begin, long end, long step) {
  // Separate sums don't wait for each other, and gather less rounding error.
  T sums[4] = {(T)0, (T)0, (T)0, (T)0};
  long i = begin;
  for (; i + 3 * step < end; i += 4 * step) {
    for (int k = 0; k < 4; ++k) sums[k] += times(conjugate(a[i + k * step]), b[i + k * step]);
  }
  for (; i < end; i += step) sums[0] += times(conjugate(a[i]), b[i]);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

// Finds the H that maps x to (beta, 0, 0, ...) with a real beta, and returns its tau. Leaves
// beta in x[0] and v behind it. As on the CPU, beta and x[0] have opposite signs, except that H
// is the identity where there is nothing to eliminate.
T make_reflector(__global T* x, long length, __local void* scratch) {
  const T head = x[0];
  const REAL re = real_part(head), im = imaginary_part(head);
  const REAL tail = real_part(sum_lanes(strided_dot(x, x, 1 + LANE, length, GROUP_SIZE), scratch));
  const bool is_identity = tail <= SMALLEST_NORMAL && im * im <= SMALLEST_NORMAL;
  const REAL norm = sqrt(re * re + im * im + tail);
  const REAL beta = is_identity ? re : re >= 0 ? -norm : norm;
  const T shifted = head - from_real(beta);
  FOR_LANE(i, 1, length) x[i] = is_identity ? (T)0 : over(x[i], shifted);
  if (LANE == 0) x[0] = from_real(beta);
  sync_lanes();
  return is_identity ? (T)0 : conjugate(shifted) / -beta;
}

// x = H x.
void reflect(__global const T* v, T tau, __global T* x, long length, __local void* scratch) {
  const T head = x[0];
  const T tail = sum_lanes(strided_dot(v, x, 1 + LANE, length, GROUP_SIZE), scratch);
  const T factor = times(tau, head + tail);
  if (LANE == 0) x[0] = head - factor;
  subtract_multiple(x, v, factor, 1, length);
  sync_lanes();
}
