// Step k of the reduction of Hermitian n x n matrices to real tridiagonal ones, by reflectors from
// both sides. The matrices are scaled, and held by columns behind two spare ones. Reflector k goes
// to column k - 1. `bands` has three rows: its tau, the diagonal and the band beside that.
//
// A group has WIDTH of the columns behind k, and its lanes take turns at the rows. In one pass it
// applies the last step's reflector v, which takes the product p = A v, and finds its part of the
// next such product. Each group works out the new reflector for itself, so none waits for another.

#include "linalg/householder.cl"
#define SUMS (WIDTH + 1)
#include "linalg/sums.cl"

FITS_SCRATCH(Sums);

// H A H^H is A - v w^H - w v^H.
#define W(i) (times(conjugate(tau), p[i]) - half_energy * v[i])
#define REFLECTED(x, v_row, w_row, v_column, w_column) \
  ((x) - (times(v_row, conjugate(w_column)) + times(w_row, conjugate(v_column))))
#define UPDATED(i, c) REFLECTED(a[(c)*n + (i)], v[i], W(i), v[c], W(c))

INLINE void tridiagonalize_step(long item, __global T* a, __global T* products, __global T* bands,
                                long n, long k, long groups, SCRATCH void* scratch) {
  SCRATCH Sums* sums = (SCRATCH Sums*)scratch;
  const idx matrix = (uidx)item / (uidx)groups, left = k + 1 + (uidx)item % (uidx)groups * WIDTH;
  const int count = min((long)WIDTH, n - left);
  a += (matrix * (n + 2) + 2) * n;
  bands += matrix * 3 * n;
  __global const T* v = a + (k - 2) * n;
  __global const T* p = products + (matrix * 2 + k % 2) * n;
  const T tau = k > 0 ? bands[k - 1] : (T)0;

  T dots[SUMS];
  dots[0] = (T)0;
#pragma unroll 4
  FOR_LANE(i, k, n) dots[0] += times(conjugate(v[i]), p[i]);
  sum_lanes(dots, 1, sums);
  const REAL half_energy = squared(tau) * real_part(sums->totals[0]) / 2;

  const T v_k = v[k], w_k = W(k);
  T v_own[WIDTH], w_own[WIDTH];
  FOR_EACH(c, 0, SUMS) dots[c] = (T)0;
  FOR_EACH(c, 0, WIDTH) {
    v_own[c] = c < count ? v[left + c] : (T)0;
    w_own[c] = c < count ? W(left + c) : (T)0;
  }
  FOR_LANE(i, k + 2, n) {
    const T v_i = v[i], w_i = W(i), x = REFLECTED(a[k * n + i], v_i, w_i, v_k, w_k);
    T row[WIDTH];
    FOR_EACH(c, 0, WIDTH) row[c] = c < count ? a[(left + c) * n + i] : (T)0;
    FOR_EACH(c, 0, WIDTH) {
      row[c] = REFLECTED(row[c], v_i, w_i, v_own[c], w_own[c]);
      dots[c] += times(conjugate(row[c]), x);
      if (c < count) a[(left + c) * n + i] = row[c];
    }
    dots[WIDTH] += from_real(squared(x));
  }
  sum_lanes(dots, SUMS, sums);

  if (LANE == 0 && left == k + 1) bands[n + k] = from_real(real_part(UPDATED(k, k)));
  FOR_LANE(c, left, left + count) {
    const Reflector h =
        make_reflector(UPDATED(k + 1, k), real_part(sums->totals[WIDTH]), NEGLIGIBLE_IF_SCALED);
    const T head = UPDATED(k + 1, c), next_v = times(UPDATED(c, k), h.scale);
    a[c * n + k + 1] = head;
    a[(k - 1) * n + c] = c == k + 1 ? from_real(1) : next_v;
    products[(matrix * 2 + 1 - k % 2) * n + c] =
        conjugate(head) + times(sums->totals[c - left], h.scale);
    if (c == k + 1) {
      bands[k] = h.tau;
      bands[2 * n + k] = from_real(h.beta);
    }
  }
}
