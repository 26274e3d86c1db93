// Factors the BLOCK columns from `first` on of n x n matrices, by columns, with partial pivoting.
// A group has a matrix and a lane has some rows. They go through as many columns at a time as
// their registers hold, and then bring the block's other columns up to date.

#include "linalg/group.cl"
#include "linalg/pivots.cl"

#define LANE_BYTES (HAS_FEW_REGISTERS ? 64 : 256)
#define FITTING (GROUP_SIZE == 1 ? 8 : LANE_BYTES / T_BYTES * GROUP_SIZE / HEIGHT)
// Bringing other columns up to date holds the panel's whole triangle.
#define WIDEST (BLOCK <= MOST_WIDTH ? BLOCK : FAMILY_REGISTERS <= 128 ? 8 : MOST_WIDTH)
#define WIDTH (FITTING < 2 || HEIGHT * 2 * T_BYTES > HELD_BYTES ? 4 : NARROWED)
#define NARROWED LESSER(LESSER(FITTING, WIDEST), HELD_BYTES / T_BYTES / HEIGHT)
#define LESSER(a, b) ((a) < (b) ? (a) : (b))

#include "linalg/panel.cl"

typedef struct __attribute__((aligned(2 * sizeof(REAL)))) {
  REAL size;
  int row;
} Candidate;

typedef struct {
  T top[WIDTH][WIDTH];  // The pivots' rows.
  T displaced[WIDTH][WIDTH];
  T u[BLOCK][WIDTH];  // The top of each column.
  Candidate candidates[GROUP_SIZE + GROUP_SIZE / 7 + 2];
  int pivots[WIDTH], sources[2 * WIDTH];
} Room;
FITS_SCRATCH(Room);

// The best of up to eight candidates that lie `step` apart.
INLINE Candidate best_of(SCRATCH const Candidate* candidates, int count, int step) {
  Candidate c[8];
  UNROLLED(i, 0, 8) c[i] = candidates[(i < count ? i : 0) * step];
  UNROLLED(round, 0, 3) UNROLLED(i, 0, 4) {
    if (i >= 4 >> round) continue;
    const Candidate a = c[2 * i], b = c[2 * i + 1];
    const bool b_wins = (b.size > a.size) | ((b.size == a.size) & (b.row < a.row));
    c[i] = (Candidate){b_wins ? b.size : a.size, b_wins ? b.row : a.row};
  }
  return c[0];
}

// The first row whose size is the largest, by a tree with eight branches.
INLINE int choose_pivot(Candidate best, SCRATCH Candidate* candidates) {
  candidates[LANE] = best;
  sync_lanes();
  int count = GROUP_SIZE;
  FOR_EACH(level, 0, (GROUP_SIZE > 8) + (GROUP_SIZE > 64) + (GROUP_SIZE > 64)) {
    const int fewer = count > 8 ? count / 8 : 1;
    if (LANE < fewer) candidates[count + LANE] = best_of(candidates + LANE, count / fewer, fewer);
    sync_lanes();
    candidates += count;
    count = fewer;
  }
  return best_of(candidates, count, 1).row;
}

INLINE void factor_column(Panel* panel, int j, SCRATCH Room* room) {
  T row[WIDTH], top[WIDTH];
  Candidate best = {-1, j};
  FOR_ROWS(r, j, panel->height) {
    get_row(panel, r, row);
    // As on the CPU, NaN neither wins nor loses its place.
    const REAL size = magnitude(row[j]);
    if (size > best.size) best = (Candidate){size, ROW(r)};
    if (ROW(r) == j && size != size) best = (Candidate){INFINITY, j};
  }
  const int pivot = choose_pivot(best, room->candidates);
  WITH_ROW(r, panel, j) {
    get_row(panel, r, row);
    FOR_EACH(c, 0, WIDTH) room->displaced[j][c] = row[c];
    room->pivots[j] = pivot;
  }
  WITH_ROW(r, panel, pivot) {
    get_row(panel, r, row);
    FOR_EACH(c, 0, WIDTH) room->top[j][c] = row[c];
  }
  sync_lanes();
  WITH_ROW(r, panel, pivot) {
    FOR_EACH(c, 0, WIDTH) row[c] = room->displaced[j][c];
    put_row(panel, r, row);
  }
  FOR_EACH(c, 0, WIDTH) top[c] = room->top[j][c];
  WITH_ROW(r, panel, j) put_row(panel, r, top);
  const T divisor = is_zero(top[j]) ? from_real(1) : top[j],
          reciprocal = over(from_real(1), divisor);
  FOR_ROWS(r, j + 1, IN_REGISTERS ? HEIGHT : panel->height) {
    get_row(panel, r, row);
    // A complex quotient is exact only by division.
    row[j] = IS_COMPLEX ? over(row[j], divisor) : over_known(row[j], divisor, reciprocal);
    FOR_EACH(c, 0, WIDTH) if (c > j) row[c] -= times(row[j], top[c]);
    put_row(panel, r, row);
  }
}

// Exchanges the rows of the block's other columns, with a lane for each. In those to the right, it
// solves for U. The panel's columns start at `done`.
INLINE void exchange_rows(__global T* block, long n, int done, int width, int columns,
                          SCRATCH Room* room) {
  FOR_LANE(slot, 0, 2 * WIDTH) {
    const int k = slot % WIDTH;
    int row = slot < WIDTH || k >= width ? k : room->pivots[k];
    for (int step = width - 1; step >= 0; --step) row = row_before(row, step, room->pivots[step]);
    room->sources[slot] = row;
  }
  sync_lanes();
  // With BLOCK as its bound, PoCL 3.1 drops this loop in a group that is larger.
  FOR_LANE(c, 0, columns) {
    if (c >= done && c < done + width) continue;
    __global T* column = block + c * n;
    T rising[WIDTH], sinking[WIDTH];
    FOR_EACH(k, 0, WIDTH) {
      rising[k] = k < width ? column[room->sources[k]] : (T)0;
      sinking[k] = k < width ? column[room->sources[WIDTH + k]] : (T)0;
    }
    FOR_EACH(k, 0, WIDTH) if (k < width) column[room->pivots[k]] = sinking[k];
    if (c > done) {
      FOR_STEP(k, 0, WIDTH) {
        FOR_EACH(i, 0, WIDTH) if (i > k) rising[i] -= times(room->top[i][k], rising[k]);
        room->u[c][k] = rising[k];
      }
    }
    FOR_EACH(k, 0, WIDTH) if (k < width) column[k] = rising[k];
  }
  sync_lanes();
}

// Takes the panel out of the columns [begin, end) of the block.
INLINE void update_columns(const Panel* panel, __global T* block, long n, int begin, int end,
                           SCRATCH const Room* room) {
  enum { kColumns = WIDTH < 32 / T_BYTES ? WIDTH : 32 / T_BYTES };
#pragma unroll 1
  for (int first = begin; first < end; first += kColumns) {
    FOR_ROWS(r, WIDTH, panel->height) {
      __global T* at = block + first * n + ROW(r);
      T row[WIDTH], x[kColumns];
      get_row(panel, r, row);
      FOR_EACH(c, 0, kColumns) x[c] = first + c < end ? at[c * n] : (T)0;
      FOR_EACH(c, 0, kColumns) {
        if (first + c >= end) continue;
        FOR_EACH(k, 0, WIDTH) x[c] -= times(row[k], room->u[first + c][k]);
        at[c * n] = x[c];
      }
    }
  }
}

INLINE void factor_block(long item, __global T* a, __global int* pivots, long n, long first,
                         SCRATCH void* scratch) {
  SCRATCH Room* room = (SCRATCH Room*)scratch;
  const int columns = min((long)BLOCK, n - first);
#pragma unroll 1
  for (int done = 0; done < columns; done += WIDTH) {
    const idx top = first + done;
    __global T* block = a + (item * n + first) * n + top;
    Panel panel;
    open_panel(&panel, block + done * n, n, n - top, columns - done);
    // Columns beyond the last have no rows. Skipping their barriers would take PoCL minutes to
    // build.
    FOR_STEP(j, 0, WIDTH) factor_column(&panel, j, room);
    close_panel(&panel);
    FOR_LANE(k, 0, panel.width) pivots[item * n + top + k] = top + room->pivots[k];
#if BLOCK > WIDTH
    exchange_rows(block, n, done, panel.width, columns, room);
    update_columns(&panel, block, n, done + WIDTH, columns, room);
    sync_lanes();
#endif
  }
}
