// Gaussian elimination of tridiagonal systems of n equations, with a work-item for each of their
// `columns` right-hand sides. `upper` is room for each item's three bands of U.
//
// A zero pivot makes the solution NaN. With `perturb`, a pivot below the matrix's rounding error
// is raised to that size instead, as inverse iteration needs.

#include "linalg/scalar.cl"

void solve(long item, __global const T* diagonals, __global const uchar* is_solved, __global T* x,
           __global T* upper, long n, long columns, long pivoting, long perturb,
           long may_be_solved) {
  if (may_be_solved && is_solved[item]) return;
  const long matrix = item / columns;
  __global const T* above = diagonals + matrix * 3 * n;
  __global const T* middle = above + n;
  __global const T* below = middle + n;
  x += matrix * n * columns + item % columns;
  upper += item * 3 * n;

  // What is left of row k: two coefficients and the right-hand side.
  T first = middle[0], second = n > 1 ? above[0] : (T)0, side = x[0];
  REAL largest = magnitude(first);
  for (long k = 0; k + 1 < n; ++k) {
    const T old_row[4] = {first, second, (T)0, side};
    const T new_row[4] = {below[k + 1], middle[k + 1], k + 2 < n ? above[k + 1] : (T)0,
                          x[(k + 1) * columns]};
    const bool exchange = pivoting && magnitude(new_row[0]) > magnitude(first);
    T kept[4], other[4];
    for (int i = 0; i < 4; ++i) {
      kept[i] = exchange ? new_row[i] : old_row[i];
      other[i] = exchange ? old_row[i] : new_row[i];
    }
    for (int i = 0; i < 3; ++i) {
      upper[3 * k + i] = kept[i];
      largest = fmax(largest, magnitude(kept[i]));
    }
    x[k * columns] = kept[3];
    const T factor = magnitude(other[0]) == 0 ? (T)0 : over(other[0], kept[0]);
    first = other[1] - times(factor, kept[1]);
    second = other[2] - times(factor, kept[2]);
    side = other[3] - times(factor, kept[3]);
  }
  upper[3 * n - 3] = first;
  upper[3 * n - 2] = upper[3 * n - 1] = (T)0;
  x[(n - 1) * columns] = side;

  const REAL least = fmax(EPSILON * largest, SMALLEST_NORMAL);
  bool is_singular = false;
  T next = (T)0, after_next = (T)0;
  for (long k = n - 1; k >= 0; --k) {
    T pivot = upper[3 * k];
    if (perturb && magnitude(pivot) < least) pivot = from_real(copysign(least, real_part(pivot)));
    is_singular |= magnitude(pivot) == 0;
    const T known = times(upper[3 * k + 1], next) + times(upper[3 * k + 2], after_next);
    after_next = next;
    x[k * columns] = next = over(x[k * columns] - known, pivot);
  }
  if (is_singular) {
    for (long k = 0; k < n; ++k) x[k * columns] = from_real(NAN);
  }
}
