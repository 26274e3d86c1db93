// One pass of Stockham's FFT along the middle axis of [outer, n, inner]. It joins RADIX transforms
// of length `done` into one, with a work-item for each RADIX elements. roots[k] is the k-th power
// of the transform's n-th root of unity.

#include "linalg/scalar.cl"

void fft_pass(long item, __global const T* x, __global const T* roots, __global T* y, long n,
              long inner, long done) {
  const long count = n / RADIX;
  const long outer = item / (count * inner), within = item - outer * count * inner;
  const long position = within / inner, frequency = position % done;
  const long twist = frequency * (count / done);
  x += outer * n * inner + within;
  y += outer * n * inner + within + (position - frequency) * (RADIX - 1) * inner;

  T terms[RADIX], units[RADIX];
#pragma unroll
  for (int q = 0; q < RADIX; ++q) {
    const T term = x[q * count * inner];
    terms[q] = q == 0 ? term : times(term, roots[q * twist]);
    units[q] = roots[q * count];
  }
#pragma unroll
  for (int p = 0; p < RADIX; ++p) {
    T sum = terms[0];
#pragma unroll
    for (int q = 1; q < RADIX; ++q) {
      const int power = p * q % RADIX;
      sum += power == 0 ? terms[q] : 2 * power == RADIX ? -terms[q] : times(terms[q], units[power]);
    }
    y[p * done * inner] = sum;
  }
}
