// Step k of an LU factorisation exchanges the rows k and pivots[k], which is no less.

// The row that the step brings to `row`.
INLINE int row_before(int row, int k, int pivot) {
  return row == k ? pivot : row == pivot ? k : row;
}

// Where each row of n has come from after all steps, with a work-item for each.
void trace_row(long item, __global const int* pivots, __global int* rows, long n) {
  const int own = (uidx)item % (uidx)n;
  int row = own;
#pragma unroll 8
  for (int k = own; k >= 0; --k) row = row_before(row, k, pivots[item - own + k]);
  rows[item] = row;
}
