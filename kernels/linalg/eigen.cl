// Eigenvalues of Hermitian matrices by the implicit QR algorithm, with a group for each matrix.
// Finds A = Q Z diag(d) Z^T Q^H. Q's reflectors, shifted by one row, replace A. Z starts as the
// identity; it has `rows` rows, which is 0 if no vectors are wanted.

#include "linalg/two_sided.cl"

void tridiagonalize(__global T* a, __global T* taus, __global REAL* d, __global REAL* e,
                    __global T* work, long n, __local void* scratch) {
  for (long k = 0; k + 1 < n; ++k) {
    const long size = n - k - 1;
    __global T* v = a + k * n + k + 1;
    const T tau = make_reflector(v, size, scratch);
    if (LANE == 0) {
      taus[k] = tau;
      e[k] = real_part(v[0]);
    }
    reflect_columns(v, tau, v + n, size, size, n);
    reflect_rows(v, tau, v + n, size, n, work);
  }
  FOR_LANE(k, 0, n) d[k] = real_part(a[k * n + k]);
  sync_lanes();
}

// Starts a bulge at the top of the rows [first, last] and chases it out at the bottom.
void sweep(__global REAL* d, __global REAL* e, long first, long last, __global REAL2* rotations) {
  REAL pivot = d[first] - wilkinson_shift(d[last - 1], e[last - 1], d[last]);
  REAL bulge = e[first];
  for (long k = first; k < last; ++k) {
    REAL length;
    const REAL2 rotation = rotations[k] = make_rotation(pivot, bulge, &length);
    if (k > first) e[k - 1] = length;
    const REAL2 left = rotated(rotation, d[k], e[k]), right = rotated(rotation, e[k], d[k + 1]);
    const REAL2 top = rotated(rotation, left.x, right.x);
    d[k] = top.x;
    e[k] = pivot = top.y;
    d[k + 1] = rotated(rotation, left.y, right.y).y;
    if (k + 1 < last) {
      bulge = rotation.y * e[k + 1];
      e[k + 1] *= rotation.x;
    }
  }
}

void decompose(long item, __global T* a, __global T* taus, __global REAL* z, __global REAL* d,
               __global REAL* e, __global REAL2* rotations, __global T* work, long n, long rows,
               __local void* scratch) {
  const long at = item * n;
  d += at;
  e += at;
  tridiagonalize(a + at * n, taus + at, d, e, work + at, n, scratch);
  long2 span = coupled_rows(d, e, n - 1);
  for (long left = MAX_SWEEPS_PER_VALUE * n; left > 0 && span.y > 0; --left) {
    sync_lanes();
    if (LANE == 0) sweep(d, e, span.x, span.y, rotations + at);
    sync_lanes();
    rotate_columns(rotations + at, span, z + at * rows, rows);
    span = coupled_rows(d, e, span.y);
  }
}
