// What follows in an LU factorisation of n x n matrices, by columns, once lu_panel.cl has factored
// the BLOCK columns from `first` on.

#include "linalg/block.cl"
#include "linalg/pivots.cl"

typedef struct {
  Block block;
  int pivots[BLOCK], sources[2 * BLOCK];
} Room;
FITS_SCRATCH(Room);

// Exchanges the rows of the other columns, and solves for U in those to the right. A group has
// BLOCK columns, and a lane has one.
INLINE void exchange_rows(long item, __global T* a, __global int* pivots, long n, long first,
                          SCRATCH void* scratch) {
  SCRATCH Room* room = (SCRATCH Room*)scratch;
  const uidx others = (n - 1) / BLOCK;
  const idx matrix = (uidx)item / others, other = (uidx)item % others * BLOCK;
  const idx left = other < first ? other : other + BLOCK;
  const int count = min((long)BLOCK, n - first);
  a += matrix * n * n + first;
  FOR_LANE(k, 0, BLOCK) room->pivots[k] = k < count ? pivots[matrix * n + first + k] - first : k;
  if (left > first) load_block(&room->block, a + first * n, n, 1, BLOCK, BLOCK, false);
  sync_lanes();
  FOR_LANE(slot, 0, 2 * BLOCK) {
    int row = slot < BLOCK ? slot : room->pivots[slot - BLOCK];
    FOR_STEP(k, 0, BLOCK) row = row_before(row, BLOCK - 1 - k, room->pivots[BLOCK - 1 - k]);
    room->sources[slot] = row;
  }
  sync_lanes();
  FOR_LINE(t, n - left, BLOCK) {
    __global T* column = a + (left + t) * n;
#define GET(row) load_pack(column + (row), n, n - left - t)
#define PUT(row, pack) store_pack(pack, column + (row), n, n - left - t)
    Pack line[BLOCK];
    FOR_STEP(k, 0, BLOCK) line[k] = k < count ? GET(room->sources[k]) : (Pack)0;
    // Only rows of the block sink, and those are still in place.
    for (int k = 0; k < count; ++k) {
      if (room->pivots[k] >= count) PUT(room->pivots[k], GET(room->sources[BLOCK + k]));
    }
    if (left > first) substitute(line, &room->block, true);
    FOR_STEP(k, 0, BLOCK) if (k < count) PUT(k, line[k]);
  }
}

// Takes the product of the new parts of L and U out of the rest. A group has BLOCK columns and
// SPAN rows, with a lane for each row.
INLINE void update_rest(long item, __global T* a, __global int* pivots, long n, long first,
                        SCRATCH void* scratch) {
  SCRATCH Room* room = (SCRATCH Room*)scratch;
  const idx rest = n - first - BLOCK;
  const uidx spans = (rest + SPAN - 1) / SPAN, blocks = (rest + BLOCK - 1) / BLOCK;
  const uidx block = (uidx)item / spans;
  const idx top = n - rest + (uidx)item % spans * SPAN, left = n - rest + block % blocks * BLOCK;
  const int count = min((long)BLOCK, n - left);
  a += block / blocks * n * n;
  load_block(&room->block, a + left * n + first, 1, n, BLOCK, count, false);
  sync_lanes();
  FOR_LINE(t, n - top, SPAN) {
    const idx i = top + t;
    const Place own = {a + left * n + i, n, count, n - i};
    Pack line[BLOCK];
    load_eliminated(line, own, &room->block, a + first * n + i);
    store_line(line, own);
  }
}
