// Singular values of square matrices by Golub and Kahan's algorithm, with a group for each matrix.
// Finds A = Q U diag(d) V^T P^H, where d may be negative. Q's reflectors replace A; those of P are
// shifted by one row. U and V start as identities; they have `rows` rows, which is 0 if no vectors
// are wanted.

#include "linalg/two_sided.cl"

void bidiagonalize(__global T* a, __global T* q_taus, __global T* p, __global T* p_taus,
                   __global REAL* d, __global REAL* e, __global T* work, long n,
                   __local void* scratch) {
  for (long k = 0; k + 1 < n; ++k) {
    const long size = n - k - 1;
    __global T* column = a + k * n + k;
    const T q_tau = make_reflector(column, size + 1, scratch);
    reflect_columns(column, q_tau, column + n, size + 1, size, n);

    __global T* row = p + k * n + k + 1;
    FOR_LANE(j, 0, size) row[j] = conjugate(column[(j + 1) * n]);
    sync_lanes();
    const T p_tau = make_reflector(row, size, scratch);
    reflect_rows(row, p_tau, column + n + 1, size, n, work);
    if (LANE == 0) {
      q_taus[k] = q_tau;
      p_taus[k] = p_tau;
      e[k] = real_part(row[0]);
    }
  }
  const T last_tau = make_reflector(a + n * n - 1, 1, scratch);
  if (LANE == 0) q_taus[n - 1] = last_tau;
  FOR_LANE(k, 0, n) d[k] = real_part(a[k * n + k]);
  sync_lanes();
}

// A step of the QR algorithm on B^T B, done on the rows [first, last] of the bidiagonal B.
void shifted_sweep(__global REAL* d, __global REAL* e, long first, long last,
                   __global REAL2* u_rotations, __global REAL2* v_rotations) {
  const REAL above = last - 1 > first ? e[last - 2] : (REAL)0;
  const REAL shift =
      wilkinson_shift(d[last - 1] * d[last - 1] + above * above, d[last - 1] * e[last - 1],
                      d[last] * d[last] + e[last - 1] * e[last - 1]);
  REAL pivot = d[first] * d[first] - shift, bulge = d[first] * e[first], length;
  for (long k = first; k < last; ++k) {
    const REAL2 right = v_rotations[k] = make_rotation(pivot, bulge, &length);
    if (k > first) e[k - 1] = length;
    const REAL2 top = rotated(right, d[k], e[k]), bottom = rotated(right, 0, d[k + 1]);

    const REAL2 left = u_rotations[k] = make_rotation(top.x, bottom.x, &length);
    const REAL2 column = rotated(left, top.y, bottom.y);
    d[k] = length;
    e[k] = pivot = column.x;
    d[k + 1] = column.y;
    if (k + 1 < last) {
      bulge = left.y * e[k + 1];
      e[k + 1] *= left.x;
    }
  }
}

// The same without a shift, in Demmel and Kahan's form, which has no subtractions. It splits off
// a zero singular value at once, where a shifted sweep would make no progress.
void unshifted_sweep(__global REAL* d, __global REAL* e, long first, long last,
                     __global REAL2* u_rotations, __global REAL2* v_rotations) {
  REAL2 right = (REAL2)((REAL)1, (REAL)0), left = right;
  for (long k = first; k < last; ++k) {
    REAL length;
    right = v_rotations[k] = make_rotation(right.x * d[k], e[k], &length);
    if (k > first) e[k - 1] = left.y * length;
    left = u_rotations[k] = make_rotation(left.x * length, right.y * d[k + 1], &length);
    d[k] = length;
  }
  const REAL corner = right.x * d[last];
  e[last - 1] = left.y * corner;
  d[last] = left.x * corner;
}

void sweep(__global REAL* d, __global REAL* e, long first, long last, __global REAL2* u_rotations,
           __global REAL2* v_rotations) {
  REAL smallest = fabs(d[last]), largest = smallest;
  for (long k = first; k < last; ++k) {
    smallest = fmin(smallest, fabs(d[k]));
    largest = fmax(largest, fmax(fabs(d[k]), fabs(e[k])));
  }
  if (smallest <= EPSILON * largest) {
    unshifted_sweep(d, e, first, last, u_rotations, v_rotations);
  } else {
    shifted_sweep(d, e, first, last, u_rotations, v_rotations);
  }
}

void decompose(long item, __global T* a, __global T* q_taus, __global REAL* u, __global T* p,
               __global T* p_taus, __global REAL* v, __global REAL* d, __global REAL* e,
               __global REAL2* u_rotations, __global REAL2* v_rotations, __global T* work, long n,
               long rows, __local void* scratch) {
  const long at = item * n;
  d += at;
  e += at;
  bidiagonalize(a + at * n, q_taus + at, p + at * n, p_taus + at, d, e, work + at, n, scratch);
  long2 span = coupled_rows(d, e, n - 1);
  for (long left = MAX_SWEEPS_PER_VALUE * n; left > 0 && span.y > 0; --left) {
    sync_lanes();
    if (LANE == 0) sweep(d, e, span.x, span.y, u_rotations + at, v_rotations + at);
    sync_lanes();
    rotate_columns(u_rotations + at, span, u + at * rows, rows);
    rotate_columns(v_rotations + at, span, v + at * rows, rows);
    span = coupled_rows(d, e, span.y);
  }
}
