// Finds the roots of secular equations, of which each has room for `size` and has counts[] of them.
// A work-item has a root, or a group has one and its lanes share the terms. Bisection of the
// distance's bits ends at neighbouring numbers after a fixed count of steps, whatever the input.

#include "linalg/group.cl"
#include "linalg/secular.cl"

#if IS_DOUBLE
#define BITS long
#define TO_BITS as_long
#define FROM_BITS as_double
#define STEPS 61
#else
#define BITS int
#define TO_BITS as_int
#define FROM_BITS as_float
#define STEPS 30
#endif

// What deflation leaves keeps a root's distance from its pole between these.
#define NEAREST (EPSILON * EPSILON * EPSILON * EPSILON * EPSILON)
#define FARTHEST ((REAL)4)

#if IS_SHARED
#define SUMS 1
#include "linalg/sums.cl"
FITS_SCRATCH(Sums);
#define SCRATCH_PARAMETER , SCRATCH void* scratch
#else
#define SCRATCH_PARAMETER
#endif

void find_root(long item, __global const REAL2* terms, __global const int* counts,
               __global REAL2* roots, long size SCRATCH_PARAMETER) {
  const int k = (uidx)item % (uidx)size, count = counts[(uidx)item / (uidx)size];
  if (k >= count) return;
  terms += item - k;
  const bool is_last = k + 1 == count;
  const REAL reach = is_last ? FARTHEST : gap(terms[k + 1].x, terms[k].x) / 2;
  REAL2 root = (REAL2)(terms[k].x, reach);
  REAL side = 1;
  BITS low = TO_BITS(NEAREST), high = TO_BITS(reach);
  // The first step looks halfway between the poles, to learn which is nearer.
  for (int step = 0; step <= STEPS; ++step) {
    const BITS middle = step == 0 ? high : high - (high - low) / 2;
    root.y = side * FROM_BITS(middle);
    REAL sum = 0;
#pragma unroll 4
    for (int i = IS_SHARED ? LANE : 0; i < count; i += IS_SHARED ? GROUP_SIZE : 1) {
      const REAL2 term = terms[i];
      sum += term.y * term.y / distance_to(term.x, root);
    }
#if IS_SHARED
    sum_lanes(&sum, 1, (SCRATCH Sums*)scratch);
    sum = ((SCRATCH Sums*)scratch)->totals[0];
#endif
    if (side * (1 + sum) >= 0) {
      high = middle;
    } else if (step > 0) {
      low = middle;
    } else if (!is_last) {
      root.x = terms[k + 1].x;
      side = -1;
    }
  }
  if (!IS_SHARED || LANE == 0) roots[item] = (REAL2)(root.x, side * FROM_BITS(high));
#if IS_SHARED
  leave_together();
#endif
}
