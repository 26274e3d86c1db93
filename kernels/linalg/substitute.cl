// One step of forward substitution with n x n triangular matrices. The right-hand sides x are
// n x `columns`, by rows, and `matrix_of` names the matrix for each. With `direction` -1 rows and
// columns count from the end, which makes an upper triangle a lower one.
//
// A group has BLOCK rows from `first` on, and SPAN columns, with a lane for each. It takes the rows
// that the last step has solved out of its own. Those at `first` are then solved.

#include "linalg/block.cl"

typedef struct {
  Block before, diagonal;
} Room;
FITS_SCRATCH(Room);

INLINE void substitute_step(long item, __global const T* a, __global const long* matrix_of,
                            __global T* x, long n, long columns, long row_stride,
                            long column_stride, long direction, long conjugates, long first,
                            long blocks, SCRATCH void* scratch) {
  SCRATCH Room* room = (SCRATCH Room*)scratch;
  const uidx spans = (columns + SPAN - 1) / SPAN, block = (uidx)item / spans;
  const idx system = block / (uidx)blocks, top = first + block % (uidx)blocks * BLOCK;
  const idx left = (uidx)item % spans * SPAN;
  const int count = min((long)BLOCK, n - top);
  const long down = direction * row_stride, right = direction * column_stride;
  const long step = direction * columns;
  a += matrix_of[system] * n * n + (direction < 0 ? n * n - 1 : 0) + top * down;
  x += (system * n + (direction < 0 ? n - 1 : 0)) * columns;

  if (first > 0) {
    load_block(&room->before, a + (first - BLOCK) * right, right, down, BLOCK, count, conjugates);
  }
  if (top == first) {
    load_block(&room->diagonal, a + first * right, right, down, count, count, conjugates);
    FOR_LANE(k, 0, HAS_UNIT_DIAGONAL ? 0 : BLOCK) {
      const T divisor = k < count ? a[first * right + k * (right + down)] : from_real(1);
      room->diagonal.at[k][BLOCK] = over(from_real(1), conjugates ? conjugate(divisor) : divisor);
    }
  }
  sync_lanes();
  FOR_LINE(t, columns - left, SPAN) {
    const idx j = left + t;
    const Place own = {x + top * step + j, step, count, columns - j};
    Pack line[BLOCK];
    if (first > 0) {
      load_eliminated(line, own, &room->before, x + (first - BLOCK) * step + j);
    } else {
      load_line(line, own);
    }
    if (top == first) substitute(line, &room->diagonal, HAS_UNIT_DIAGONAL);
    store_line(line, own);
  }
}
