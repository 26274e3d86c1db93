// One step of the Cholesky factorisation of n x n matrices, by columns. Only the lower triangle
// counts. A pivot that isn't positive leaves a zero on the diagonal.
//
// A group has BLOCK columns and SPAN rows, with a lane for each row. It takes the columns that the
// last step has finished out of its own. The groups of the columns at `first` go on to finish
// those. For that, the first BLOCK rows of each are the block on the diagonal. As they all read
// that block, its factor goes to `corners`.

#include "linalg/block.cl"

typedef struct {
  Block before;
  T columns[2][SPAN];  // Steps take turns, so one barrier parts them.
} Room;
FITS_SCRATCH(Room);

// A lane keeps all of its lines while it waits for the others. A lone one stops at the last.
#define OWN_LINES (SPAN / GROUP_SIZE / PACK)
#define PLACE(r) ((r * GROUP_SIZE + LANE) * PACK)
#if GROUP_SIZE > 1
#define FOR_OWN(r) UNROLLED(r, 0, OWN_LINES)
#else
#define FOR_OWN(r) for (int r = 0; r < OWN_LINES && top + PLACE(r) < n; ++r)
#endif
#define IS_CORNER(r) (leads && PLACE(r) < BLOCK)
#define ROW(r) ((IS_CORNER(r) ? left : top) + PLACE(r))

// Each matrix has `groups` groups: `leaders` for the columns at `first`, then `spans` for each
// further block of columns.
INLINE void cholesky_step(long item, __global T* a, __global T* corners, long n, long first,
                          long groups, long leaders, long spans, SCRATCH void* scratch) {
  SCRATCH Room* room = (SCRATCH Room*)scratch;
  const idx matrix = (uidx)item / (uidx)groups, group = (uidx)item % (uidx)groups;
  const bool leads = group < leaders;
  const uidx other = group - leaders;
  const idx left = leads ? first : first + (1 + other / (uidx)spans) * BLOCK;
  const idx top = left + (leads ? group * (SPAN - BLOCK) : other % (uidx)spans * SPAN);
  if (top >= n) return;
  const int count = min((long)BLOCK, n - left);
  a += matrix * n * n;
  __global const T* finished = a + (first - BLOCK) * n;

  if (first > 0) load_block(&room->before, finished + left, n, 1, BLOCK, count, true);
  sync_lanes();
  Pack lines[OWN_LINES][BLOCK];
  FOR_OWN(r) {
    const Place own = {a + left * n + ROW(r), n, count, n - ROW(r)};
    if (ROW(r) >= n) {
      FOR_EACH(k, 0, BLOCK) lines[r][k] = from_real(1);
    } else if (first > 0) {
      load_eliminated(lines[r], own, &room->before, finished + ROW(r));
      if (!leads) store_line(lines[r], own);
    } else {
      load_line(lines[r], own);
    }
  }
  leave_together();
  if (!leads) return;

  // No root is taken until the end, which keeps it out of what all lanes wait for. All lanes share
  // their element, though only the corner's are read: behind a branch, AMD's compiler spills.
  REAL pivots[(BLOCK + GROUP_SIZE - 1) / GROUP_SIZE] = {0};
  // Several lines would fit no lane's registers anyway.
#if OWN_LINES == 1 && GROUP_SIZE > 1
#pragma unroll
#else
#pragma unroll 1
#endif
  for (int k = 0; k < (GROUP_SIZE > 1 ? BLOCK : count); ++k) {
    SCRATCH T* column = room->columns[k % 2];
    FOR_OWN(r) share_pack(lines[r][k], column + PLACE(r));
    sync_lanes();
    const REAL pivot = real_part(column[k]);
    pivots[k / GROUP_SIZE] = k % GROUP_SIZE == LANE ? pivot : pivots[k / GROUP_SIZE];
    FOR_OWN(r) eliminate(lines[r], column, k, lines[r][k] / pivot);
  }
  SCRATCH T *roots = room->before.at[0], *reciprocals = room->before.at[1];
  FOR_LANE(k, 0, BLOCK) {
    const REAL pivot = k < count ? pivots[k / GROUP_SIZE] : 1;
    roots[k] = from_real(pivot <= 0 ? (REAL)0 : sqrt(pivot));
    reciprocals[k] = from_real(1 / real_part(roots[k]));
  }
  sync_lanes();
  corners += (matrix * n + left) * BLOCK;
  FOR_OWN(r) {
    if (ROW(r) >= n || (IS_CORNER(r) && group > 0)) continue;
    FOR_STEP(k, 0, BLOCK) lines[r][k] = OVER(lines[r][k], roots[k], reciprocals[k]);
    __global T* at = IS_CORNER(r) ? corners + PLACE(r) : a + left * n + ROW(r);
    store_line(lines[r], (Place){at, IS_CORNER(r) ? BLOCK : n, count, n - ROW(r)});
  }
  FOR_LANE(k, 0, group == 0 ? count : 0) corners[k * BLOCK + k] = roots[k];
  leave_together();
}
