// Forward substitution with lower triangular n x n matrices, with a group for each right-hand
// side. `matrix_of` names the matrix for each block of `columns` right-hand sides.

#include "linalg/group.cl"

void substitute(long item, __global const T* a, __global const long* matrix_of, __global T* x,
                long n, long columns, __local void* scratch) {
  a += matrix_of[item / columns] * n * n;
  x += item * n;
  // Storing the quotients only at the end saves a second barrier in each step.
  for (long k = 0; k < n; ++k) {
    subtract_multiple(x, a + k * n, over(x[k], a[k * n + k]), k + 1, n);
    sync_lanes();
  }
  FOR_LANE(k, 0, n) x[k] = over(x[k], a[k * n + k]);
}
