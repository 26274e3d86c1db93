// What the work-items of a group, its lanes, do together. Matrices are stored by columns, and
// the lanes take turns at the elements of a column.

#include "linalg/scalar.cl"

#define LANE ((long)get_local_id(0))
#define FOR_LANE(i, begin, end) for (long i = (begin) + LANE; i < (end); i += GROUP_SIZE)

void sync_lanes(void) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }

// The sum of every lane's `part`.
T sum_lanes(T part, __local void* scratch) {
  __local T* parts = (__local T*)scratch;
  parts[LANE] = part;
  sync_lanes();
  for (int reach = GROUP_SIZE / 2; reach > 0; reach /= 2) {
    if (LANE < reach) parts[LANE] += parts[LANE + reach];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  const T sum = parts[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  return sum;
}

// x -= factor * column, over the rows [begin, end).
void subtract_multiple(__global T* x, __global const T* column, T factor, long begin, long end) {
  FOR_LANE(i, begin, end) x[i] -= times(column[i], factor);
}
