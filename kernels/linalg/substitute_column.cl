// Forward substitution of single columns x with lower triangles of at most HEIGHT rows, which are
// held by columns. A group has one of a matrix's `columns`. One lane solves BLOCK rows at a time,
// and all then take those out of the rest.

#include "linalg/block.cl"

typedef struct {
  Block diagonal;
  T x[HEIGHT];
} Room;
FITS_SCRATCH(Room);

INLINE void load_diagonal(SCRATCH Block* block, __global const T* a, idx n, idx first) {
  const int count = min((idx)BLOCK, n - first);
  a += first * (n + 1);
  load_block(block, a, n, 1, count, count, false);
  FOR_LANE(k, 0, HAS_UNIT_DIAGONAL ? 0 : BLOCK) {
    block->at[k][BLOCK] = over(from_real(1), k < count ? a[k * (n + 1)] : from_real(1));
  }
}

INLINE void solve_diagonal(SCRATCH const Block* block, SCRATCH T* x) {
  T line[BLOCK];
  FOR_EACH(i, 0, BLOCK) line[i] = x[i];
  FOR_STEP(k, 0, BLOCK) {
    if (!HAS_UNIT_DIAGONAL) line[k] = over_known(line[k], block->at[k][k], block->at[k][BLOCK]);
    FOR_EACH(i, 0, BLOCK) if (i > k) line[i] -= times(block->at[k][i], line[k]);
    x[k] = line[k];
  }
}

INLINE void substitute_column(long item, __global const T* a, __global const T* sides,
                              __global T* solutions, long n, long columns, SCRATCH void* scratch) {
  SCRATCH Room* room = (SCRATCH Room*)scratch;
  a += (uidx)item / (uidx)columns * n * n;
  FOR_LANE(i, 0, HEIGHT) room->x[i] = i < n ? sides[item * n + i] : (T)0;
#pragma unroll 1
  for (idx first = 0; first < n; first += BLOCK) {
    load_diagonal(&room->diagonal, a, n, first);
    FOR_LANE(i, first, first > 0 ? n : 0) {
      T sum = (T)0;
      FOR_EACH(k, -BLOCK, 0) sum += times(a[(first + k) * (idx)n + i], room->x[first + k]);
      room->x[i] -= sum;
    }
    sync_lanes();
    if (LANE == 0) solve_diagonal(&room->diagonal, room->x + first);
    sync_lanes();
  }
  FOR_LANE(i, 0, n) solutions[item * n + i] = room->x[i];
}
