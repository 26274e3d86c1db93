// Cholesky factors of n x n matrices, a panel of the columns [first, last) at a time. Only the
// lower triangle is read and written. A pivot that isn't positive leaves a zero on the diagonal.

#include "linalg/group.cl"

// Takes the finished columns [first, last) out of column j.
void eliminate(__global T* a, long n, long j, long first, long last) {
  for (long k = first; k < last; ++k) {
    subtract_multiple(a + j * n, a + k * n, conjugate(a[k * n + j]), j, n);
  }
}

// A group for each matrix.
void factor_panel(long item, __global T* a, long m, long n, long first, long last,
                  __local void* scratch) {
  a += item * m * n;
  for (long j = first; j < last; ++j) {
    __global T* column = a + j * n;
    eliminate(a, n, j, first, j);
    sync_lanes();
    const REAL pivot = real_part(column[j]);
    const REAL root = pivot <= 0 ? (REAL)0 : sqrt(pivot);
    sync_lanes();
    FOR_LANE(i, j, n) column[i] = i == j ? from_real(root) : column[i] / root;
    sync_lanes();
  }
}

// A group for each column to the right of the panel.
void update_column(long item, __global T* a, long m, long n, long first, long last,
                   __local void* scratch) {
  eliminate(a + item / (n - last) * m * n, n, last + item % (n - last), first, last);
}
