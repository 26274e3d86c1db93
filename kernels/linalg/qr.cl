// Householder QR of m x n matrices, a panel of the columns [first, last) at a time. R replaces
// the upper triangle, and the reflectors the rest.

#include "linalg/householder.cl"

// A group for each matrix.
void factor_panel(long item, __global T* a, __global T* taus, long m, long n, long first, long last,
                  __local void* scratch) {
  a += item * m * n;
  taus += item * min(m, n);
  for (long k = first; k < last; ++k) {
    __global T* v = a + k * m + k;
    const T tau = make_reflector(v, m - k, scratch);
    if (LANE == 0) taus[k] = tau;
    for (long j = k + 1; j < last; ++j) reflect(v, tau, a + j * m + k, m - k, scratch);
  }
}

// A group for each column to the right of the panel.
void update_column(long item, __global T* a, __global T* taus, long m, long n, long first,
                   long last, __local void* scratch) {
  const long matrix = item / (n - last), j = last + item % (n - last);
  a += matrix * m * n;
  taus += matrix * min(m, n);
  for (long k = first; k < last; ++k)
    reflect(a + k * m + k, taus[k], a + j * m + k, m - k, scratch);
}

// x = Q x, with a group for each column of x. Of the `count` reflectors, number k starts at row
// k + shift. If x is upper triangular, those that would meet only zeros are skipped.
void multiply_by_q(long item, __global const T* reflectors, __global const T* taus, __global T* x,
                   long m, long count, long columns, long shift, long is_triangular,
                   __local void* scratch) {
  const long matrix = item / columns;
  reflectors += matrix * count * m;
  taus += matrix * count;
  x += item * m;
  const long end = min(count, (is_triangular ? item % columns + 1 : m) - shift);
  for (long k = end - 1; k >= 0; --k) {
    const long row = k + shift;
    reflect(reflectors + k * m + row, conjugate(taus[k]), x + row, m - row, scratch);
  }
}
