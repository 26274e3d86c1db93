// LU factors of n x n matrices with partial pivoting, a panel of the columns [first, last) at a
// time. `rows` follows the exchanges of rows, and `exchanges` counts them.

#include "linalg/group.cl"

typedef struct {
  REAL size;
  long row;
} Pivot;

// The first row from k on whose element is the largest.
long find_pivot(__global const T* column, long k, long n, __local void* scratch) {
  __local Pivot* pivots = (__local Pivot*)scratch;
  Pivot best = {magnitude(column[k]), k};
  FOR_LANE(i, k + 1, n) {
    const Pivot next = {magnitude(column[i]), i};
    if (next.size > best.size) best = next;
  }
  pivots[LANE] = best;
  sync_lanes();
  for (int reach = GROUP_SIZE / 2; reach > 0; reach /= 2) {
    if (LANE < reach) {
      const Pivot own = pivots[LANE], other = pivots[LANE + reach];
      if (other.size > own.size || (other.size == own.size && other.row < own.row)) {
        pivots[LANE] = other;
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  return pivots[0].row;
}

// A group for each matrix. Rows are exchanged across the whole matrix.
void factor_panel(long item, __global T* a, __global long* rows, __global int* exchanges, long m,
                  long n, long first, long last, __local void* scratch) {
  a += item * m * n;
  rows += item * n;
  for (long k = first; k < last; ++k) {
    __global T* column = a + k * n;
    const long row = find_pivot(column, k, n, scratch);
    FOR_LANE(j, 0, n) {
      const T upper = a[j * n + k];
      a[j * n + k] = a[j * n + row];
      a[j * n + row] = upper;
    }
    if (LANE == 0 && row != k) {
      const long upper = rows[k];
      rows[k] = rows[row];
      rows[row] = upper;
      ++exchanges[item];
    }
    sync_lanes();
    const T pivot = column[k];
    if (magnitude(pivot) != 0) FOR_LANE(i, k + 1, n) column[i] = over(column[i], pivot);
    for (long j = k + 1; j < last; ++j)
      subtract_multiple(a + j * n, column, a[j * n + k], k + 1, n);
    sync_lanes();
  }
}

// A group for each column to the right of the panel.
void update_column(long item, __global T* a, __global long* rows, __global int* exchanges, long m,
                   long n, long first, long last, __local void* scratch) {
  a += item / (n - last) * m * n;
  __global T* x = a + (last + item % (n - last)) * n;
  for (long k = first; k < last; ++k) {
    subtract_multiple(x, a + k * n, x[k], k + 1, n);
    sync_lanes();
  }
}
