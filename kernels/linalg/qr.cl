// Householder reflections of matrices with m rows, by columns. A group has a panel of WIDTH
// columns, and passes it through the reflectors one by one; a lane has some of its rows.

#include "linalg/householder.cl"
#include "linalg/panel.cl"
#define SUMS WIDTH
#include "linalg/sums.cl"

typedef struct {
  Sums sums;
  T heads[WIDTH][WIDTH];
} Room;
FITS_SCRATCH(Room);

// A lane with many rows sums them in runs, as one long sum would gather much more rounding error.
INLINE void end_run(T* run, T* dots) {
  FOR_EACH(c, 0, WIDTH) {
    dots[c] += run[c];
    run[c] = (T)0;
  }
}
#define ENDS_RUN(r) (!IN_REGISTERS && r % 16 == 15)

// Applies `count` reflectors, from number k on in steps of `direction`. Number k starts at row
// k + shift, where its 1 is not stored. Backwards, it is their adjoints that are applied.
INLINE void reflect(Panel* panel, __global const T* vectors, __global const T* taus, idx k,
                    int count, int direction, int shift, SCRATCH Sums* sums) {
  const idx m = panel->height;
#define STORED_V(k, r) (ROW(r) > (k) + shift ? vectors[(long)(k)*m + ROW(r)] : from_real(1))
#if IN_REGISTERS
  // Where there is room, the next reflector arrives while the lanes add up.
  T v[ROWS], next[ROWS];
  FOR_EACH(r, 0, ROWS) next[r] = count > 0 && ROW(r) < m ? STORED_V(k, r) : (T)0;
#define V(r) v[r]
#else
#define V(r) STORED_V(k, r)
#endif
#pragma unroll 1
  for (; count > 0; --count, k += direction) {
#if IN_REGISTERS
    FOR_EACH(r, 0, ROWS) {
#if HAS_FEW_REGISTERS
      v[r] = ROW(r) < m ? STORED_V(k, r) : (T)0;
#else
      v[r] = next[r];
      if (count > 1 && ROW(r) < m) next[r] = STORED_V(k + direction, r);
#endif
    }
#endif
    const T tau = direction < 0 ? conjugate(taus[k]) : taus[k];
    T row[WIDTH], run[WIDTH], dots[WIDTH];
    FOR_EACH(c, 0, WIDTH) run[c] = dots[c] = (T)0;
    FOR_ROWS(r, k + shift, m) {
      get_row(panel, r, row);
      FOR_EACH(c, 0, WIDTH) run[c] += times(conjugate(V(r)), row[c]);
      if (ENDS_RUN(r)) end_run(run, dots);
    }
    end_run(run, dots);
    sum_lanes(dots, WIDTH, sums);
    FOR_EACH(c, 0, WIDTH) dots[c] = times(tau, sums->totals[c]);
    FOR_ROWS(r, k + shift, m) {
      get_row(panel, r, row);
      FOR_EACH(c, 0, WIDTH) row[c] -= times(V(r), dots[c]);
      put_row(panel, r, row);
    }
  }
}

// Turns the panel's column j into the reflector k, and applies it to the columns behind.
INLINE T factor_column(Panel* panel, int j, idx k, bool is_scaled, SCRATCH Room* room) {
  T row[WIDTH], run[WIDTH], dots[WIDTH];
  FOR_EACH(c, 0, WIDTH) run[c] = dots[c] = (T)0;
  FOR_ROWS(r, k + 1, panel->height) {
    get_row(panel, r, row);
    FOR_EACH(c, 0, WIDTH) if (c >= j) run[c - j] += times(conjugate(row[j]), row[c]);
    if (ENDS_RUN(r)) end_run(run, dots);
  }
  end_run(run, dots);
  WITH_ROW(r, panel, k) {
    get_row(panel, r, row);
    FOR_EACH(c, 0, WIDTH) if (c >= j) room->heads[j][c] = row[c];
  }
  sum_lanes(dots, WIDTH - j, &room->sums);
  const Reflector h = make_reflector(room->heads[j][j], real_part(room->sums.totals[0]),
                                     is_scaled ? NEGLIGIBLE_IF_SCALED : SMALLEST_NORMAL);
  FOR_EACH(c, 0, WIDTH) {
    if (c > j) dots[c] = multiple_of_v(h, room->heads[j][c], room->sums.totals[c - j]);
  }
  FOR_ROWS(r, k, panel->height) {
    get_row(panel, r, row);
    const T v = ROW(r) == k ? from_real(1) : times(row[j], h.scale);
    row[j] = ROW(r) == k ? from_real(h.beta) : v;
    FOR_EACH(c, 0, WIDTH) if (c > j) row[c] -= times(v, dots[c]);
    put_row(panel, r, row);
  }
  return h.tau;
}

// One step of the QR factorisation of m x n matrices. R replaces the upper triangle, and the
// reflectors the rest. The panels from `first` on get the last step's reflectors, and the first of
// them is then factored.
INLINE void qr_step(long item, __global T* a, __global T* taus, long m, long n, long is_scaled,
                    long first, SCRATCH void* scratch) {
  SCRATCH Room* room = (SCRATCH Room*)scratch;
  const uidx panels = (n - first + WIDTH - 1) / WIDTH;
  const idx matrix = (uidx)item / panels, left = first + (uidx)item % panels * WIDTH;
  const idx total = min(m, n), before = max(first - WIDTH, 0L);
  if (first == 0 && left > 0) return;
  a += matrix * m * n;
  taus += matrix * total;
  Panel panel;
  open_panel(&panel, a + left * m, m, m, n - left);
  reflect(&panel, a, taus, before, min((idx)first, total) - before, 1, 0, &room->sums);
  if (left == first && first < total) {
    // Columns beyond the last are zeros, or have no rows. Skipping their barriers would take PoCL
    // minutes to build.
    FOR_STEP(j, 0, WIDTH) {
      const T tau = factor_column(&panel, j, first + j, is_scaled, room);
      if (LANE == 0 && first + j < total) taus[first + j] = tau;
    }
  }
  close_panel(&panel);
  leave_together();
}

// x = Q x, where Q is the product of the reflectors [begin, end) of `total`. If x is upper
// triangular, those that would meet only zeros are skipped.
INLINE void multiply_by_q(long item, __global const T* vectors, __global const T* taus,
                          __global T* x, long m, long total, long columns, long shift,
                          long is_triangular, long begin, long end, SCRATCH void* scratch) {
  const uidx panels = (columns + WIDTH - 1) / WIDTH;
  const idx matrix = (uidx)item / panels, left = (uidx)item % panels * WIDTH;
  if (is_triangular) end = min(end, left + WIDTH - shift);
  if (end <= begin) return;
  Panel panel;
  open_panel(&panel, x + (matrix * columns + left) * m, m, m, columns - left);
  reflect(&panel, vectors + matrix * total * m, taus + matrix * total, end - 1, end - begin, -1,
          shift, (SCRATCH Sums*)scratch);
  close_panel(&panel);
  leave_together();
}
